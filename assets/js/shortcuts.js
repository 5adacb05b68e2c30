export function sendKey(channel, key) {
  channel.key = `${(parseInt(channel.key) || 0) + 1}:${key.toLowerCase()}`
}

// Passes plain key presses to the server, which knows what they mean. Gives a way to stop.
export function forwardKeys(channel) {
  const listening = new AbortController(), options = {capture: true, signal: listening.signal}
  let tabbing = false

  // Ctrl+Z is Z, unless there is typing in a box to undo.
  function undoing(event) {
    const target = event.composedPath()[0], key = event.key.toLowerCase()
    const typing = target.matches("input[type=text], input:not([type]), textarea[data-edited=true]")
    if (!(event.ctrlKey || event.metaKey) || event.altKey || typing || !["z", "y"].includes(key)) return null
    return event.shiftKey ? "y" : key
  }

  function isOurs(event) {
    const target = event.composedPath()[0]
    const arrow = channel.driving && event.key.startsWith("Arrow")
    if (event.ctrlKey || event.metaKey || event.altKey || (event.key.length != 1 && !arrow)) return false
    const usesArrows = (each) => each.matches?.("input, select, [role=tab], .board")
    if (arrow && tabbing && event.composedPath().some(usesArrows)) return false
    if (target.matches("textarea, input:not([type=range], [type=checkbox], [type=radio])")) return false
    if (tabbing && target.matches("select")) return false // where letters find an item
    // Someone who tabbed to a control expects Space to work it. Someone who clicked it does not.
    return !(event.key == " " && tabbing)
  }

  addEventListener("pointerdown", () => { tabbing = false }, options)
  addEventListener("keydown", (event) => {
    tabbing ||= event.key == "Tab"
    const undo = undoing(event)
    if (!undo && !isOurs(event)) return
    if (undo || event.key == " " || event.key.startsWith("Arrow") || event.composedPath()[0].matches("select")) {
      event.preventDefault()
      event.stopPropagation()
      if (event.repeat && event.key == " ") return
    }
    sendKey(channel, undo ?? event.key)
  }, options)
  addEventListener("keyup", (event) => {
    if (event.key == " " && isOurs(event)) event.preventDefault()
  }, options)
  return () => listening.abort()
}
