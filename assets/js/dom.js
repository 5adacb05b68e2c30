// Small helpers.

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className})
  made.append(...children)
  return made
}

export function setText(target, text) {
  if (target.textContent != text) target.textContent = text
}

export function decode(text, Type = Uint16Array) {
  const raw = atob(text), bytes = new Uint8Array(raw.length)
  for (let index = 0; index < raw.length; index++) bytes[index] = raw.charCodeAt(index)
  return new Type(bytes.buffer)
}

export function clearedContext(canvas, width, height) {
  const ratio = devicePixelRatio, pixels = [Math.round(width * ratio), Math.round(height * ratio)]
  if (canvas.width != pixels[0] || canvas.height != pixels[1]) [canvas.width, canvas.height] = pixels
  const context = canvas.getContext("2d")
  context.setTransform(ratio, 0, 0, ratio, 0, 0)
  context.clearRect(0, 0, width, height)
  return context
}

// Bokeh 3.10 can miss a resize that comes during a layout, and leave a plot's frame as it was.
export function layOutOnResize(box, view) {
  new ResizeObserver(() => requestAnimationFrame(() => box.isConnected && view.compute_layout())).observe(box)
}
