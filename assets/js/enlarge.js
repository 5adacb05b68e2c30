// A button that makes the layout around it fill the window. As a popover, that layout escapes any
// dialog or scrolling box without being moved, so its plot goes on updating.
import {element, layOutOnResize} from "./dom.js"

export function render({model, view}) {
  const box = view.parent.el, button = element("button", "")
  let listening = null

  function label(words) {
    button.title = button.ariaLabel = words
    button.classList.toggle("enlarged", listening != null)
  }

  function enlarge() {
    listening = new AbortController()
    const options = {capture: true, signal: listening.signal}
    addEventListener("keydown", (event) => {
      if (event.key != "Escape") return
      event.stopPropagation()  // or a dialog beneath would close too
      shrink()
      button.focus()
    }, options)
    addEventListener("keyup", (event) => {
      if (event.key == "Tab" && !box.matches(":focus-within")) button.focus()
    }, options)
    box.popover = "manual"
    box.showPopover()
    label("Shrink the plot")
  }

  function shrink() {
    listening?.abort()
    listening = box.popover = null
    label("Enlarge the plot")
  }

  // A popover closes without a word when Bokeh puts a layout's children in place again.
  const watcher = new ResizeObserver(() => {
    if (!listening || box.matches(":popover-open")) return
    requestAnimationFrame(() => listening && box.isConnected ? box.showPopover() : shrink())
  })
  watcher.observe(box)
  layOutOnResize(box, view)
  model.on("remove", () => { watcher.disconnect(); shrink() })
  button.onclick = () => listening ? shrink() : enlarge()
  shrink()
  return button
}
