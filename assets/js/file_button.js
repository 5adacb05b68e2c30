// A button that sends a chosen or dropped file to the server, in one message.

import {element} from "./dom.js"

export function render({model, view}) {
  const [parcel] = view.model.tags, input = Object.assign(element("input", ""), {type: "file", hidden: true})
  const button = Object.assign(element("button", "", model.label), {onclick: () => input.click()})
  let count = 0

  // One byte past the limit is enough for the server to refuse it.
  function send([file]) {
    if (!file) return
    const reader = new FileReader()
    reader.onload = () => { parcel.contents = `${++count}:${reader.result.split("base64,")[1] ?? ""}` }
    reader.readAsDataURL(file.slice(0, model.most_bytes + 1))
    input.value = "" // so that the same file can be chosen again
  }

  input.onchange = () => send(input.files)
  button.ondragover = (event) => event.preventDefault()
  button.ondrop = (event) => {
    event.preventDefault()
    send(event.dataTransfer.files)
  }
  return element("div", "", button, input)
}
