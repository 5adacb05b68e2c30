// What the server asks of the browser: to show a message, copy a link or save a file.

import {element} from "./dom.js"
import {print} from "./pen.js"

function dismiss() {
  document.querySelector(".announcement")?.remove()
}

export function announce(text, {lasting = false, field = null} = {}) {
  dismiss()
  const close = element("button", "", "Close")
  const banner = element("div", "announcement", element("span", "", text), ...(field ? [field] : []), close)
  banner.role = "alert"
  banner.style.cssText = `position: fixed; z-index: 3000; bottom: 24px; left: 50%; translate: -50%; display: flex;
    gap: 12px; align-items: center; max-width: 80vw; padding: 10px 16px; border-radius: 6px;
    background: #22262e; color: white; font: 14px sans-serif; box-shadow: 0 2px 12px #0008`
  close.onclick = () => banner.remove()
  document.body.append(banner)
  if (!lasting) setTimeout(() => banner.remove(), 20000)
}

function saveBlob(name, blob) {
  const link = Object.assign(element("a", ""), {href: URL.createObjectURL(blob), download: name})
  link.click()
  setTimeout(() => URL.revokeObjectURL(link.href), 60000)
}

function keyRows(plots) {
  const keys = plots.flatMap((plot) => JSON.parse(plot.tags[0]?.entries ?? "[]"))
  return keys.flatMap(([colour, , text, details]) => [
    [colour, text], ...details.map(([dash, words]) => [colour, `  ${dash}: ${words}`]),
  ])
}

export const ERRANDS = {
  announce: (grid, text) => announce(text),

  dismiss,

  saveText(grid, name, text) {
    const mark = name.endsWith(".csv") ? "\ufeff" : ""  // or Excel does not read it as UTF-8
    saveBlob(name, new Blob([mark, text], {type: "application/octet-stream"}))
  },

  // A page that is not served securely has no clipboard, so the link is shown as well.
  async copyLink(grid, fragment) {
    const field = Object.assign(element("input", ""), {value: `${location.href.split("#")[0]}#${fragment}`, readOnly: true, ariaLabel: "Link"})
    const copied = await navigator.clipboard?.writeText(field.value).then(() => true, () => false)
    announce(copied ? "The link is copied." : "Copy this link:", {field})
    field.select()
  },

  // With no plots named, the grid.
  savePicture(grid, name, ids) {
    const plots = ids.map((id) => grid.channel.document.get_model_by_id(id))
    const parts = ids.length ? plots.map((plot) => Bokeh.index.get_one(plot).export("png").canvas) : [grid.board.snapshot()]
    const sheet = element("canvas", ""), ratio = devicePixelRatio, rows = keyRows(plots)
    sheet.width = Math.max(...parts.map((part) => part.width))
    sheet.height = parts.reduce((sum, part) => sum + part.height, 16 * ratio * rows.length)
    const context = sheet.getContext("2d")
    context.fillStyle = grid.channel.dark ? "#121212" : "white"
    context.fillRect(0, 0, sheet.width, sheet.height)
    let top = 0
    for (const part of parts) {
      context.drawImage(part, 0, top)
      top += part.height
    }
    for (const [row, [fill, text]] of rows.entries()) {
      const style = {size: 12 * ratio, fill, align: "left", most: sheet.width - 16}
      print({context}, text, 8, top + 16 * ratio * (row + 0.5), style)
    }
    sheet.toBlob((blob) => saveBlob(name, blob))
  },
}
