// A Bokeh callback: keeps a policy map whole and its cells square, and sizes what is in them.
export default function ({columns, rows, marks, numbers, room, letter}, plot) {
  const width = plot.inner_width, height = plot.inner_height
  if (!(width > 0 && height > 0)) return
  const pixels = Math.min(width / columns, height / rows)

  function span(range, cells, length, direction) {
    const middle = (cells - 1) / 2, half = direction * length / pixels / 2
    const start = middle - half, end = middle + half
    range.setv({start, end, reset_start: start, reset_end: end})
  }
  span(plot.x_range, columns, width, 1)
  span(plot.y_range, rows, height, -1)
  for (const source of marks) {
    const size = Array.from(source.data.share, (share) => share * pixels)
    source.data = {...source.data, size}
  }
  for (const each of numbers) {
    each.visible = pixels >= room
    each.glyph.text_font_size = {value: `${Math.min(letter * pixels, 22).toFixed(1)}px`}
  }
}
