// Passes plain key presses to the server, which knows what they mean. Gives a way to stop.
export function forwardKeys(channel) {
  const listening = new AbortController(), options = {capture: true, signal: listening.signal}
  let presses = 0, tabbing = false

  function isOurs(event) {
    const target = event.composedPath()[0]
    const arrow = channel.driving && event.key.startsWith("Arrow")
    if (event.ctrlKey || event.metaKey || event.altKey || (event.key.length != 1 && !arrow)) return false
    const usesArrows = (each) => each.matches?.("input, [role=tab], [role=combobox], .board")
    if (arrow && tabbing && event.composedPath().some(usesArrows)) return false
    if (target.matches("textarea, input:not([type=range], [type=checkbox], [type=radio]), [role=option], [role=menuitem]")) return false
    // Someone who tabbed to a control expects Space to work it. Someone who clicked it does not.
    return !(event.key == " " && tabbing)
  }

  addEventListener("pointerdown", () => { tabbing = false }, options)
  addEventListener("keydown", (event) => {
    tabbing ||= event.key == "Tab"
    if (!isOurs(event)) return
    if (event.key == " " || event.key.startsWith("Arrow")) {
      event.preventDefault()
      event.stopPropagation()
      if (event.repeat && event.key == " ") return
    }
    channel.key = `${++presses}:${event.key.toLowerCase()}`
  }, options)
  addEventListener("keyup", (event) => {
    if (event.key == " " && isOurs(event)) event.preventDefault()
  }, options)
  return () => listening.abort()
}
