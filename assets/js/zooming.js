// The wheel or a pinch zooms a board, a drag or two fingers move it, and a double click shows it all.

const WHEEL_PX = 600 // of scrolling, to magnify by e

function pinchOf({touches: [one, other]}) {
  return {
    clientX: (one.clientX + other.clientX) / 2,
    clientY: (one.clientY + other.clientY) / 2,
    spread: Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY) || 1,
  }
}

export function followZoomGestures(board, mayDrag, repaint) {
  const on = (name, react) => board.marks.addEventListener(name, react, {passive: false})
  let held = null, pinch = null

  on("wheel", (event) => {
    if (!board.zoomed && (event.deltaY >= 0 || board.viewport?.most == 1)) return // which leaves it to scroll the page
    event.preventDefault()
    board.magnify(Math.exp(-event.deltaY * (event.deltaMode ? 40 : 1) / WHEEL_PX), event)
    repaint()
  })
  on("dblclick", () => {
    board.showAll()
    repaint()
  })

  on("pointerdown", (event) => {
    if (event.pointerType == "touch" || event.button || !mayDrag() || !board.zoomed) return
    board.marks.setPointerCapture(event.pointerId)
    held = event
  })
  on("pointermove", (event) => {
    if (!held) return
    board.drag(event.clientX - held.clientX, event.clientY - held.clientY)
    held = event
    repaint()
  })
  on("lostpointercapture", () => { held = null })

  on("touchstart", (event) => { pinch = event.touches.length == 2 ? pinchOf(event) : null })
  on("touchmove", (event) => {
    if (!pinch || event.touches.length != 2 || !event.cancelable) return
    event.preventDefault()
    const now = pinchOf(event)
    board.magnify(now.spread / pinch.spread, pinch)
    board.drag(now.clientX - pinch.clientX, now.clientY - pinch.clientY)
    pinch = now
    repaint()
  })
}
