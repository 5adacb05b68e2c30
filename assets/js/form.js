// Draws the controls that form.py sends, and sends back what the user does. Elements are kept by
// key, so that a new state disturbs no focus, drag or open menu.
import {element, setText} from "./dom.js"
import {DRAWINGS} from "./controls.js"

class Form {
  constructor(wire) {
    Object.assign(this, {wire, drawn: new Map(), root: element("div", "form")})
    this.sent = JSON.parse(wire.chosen || "[0]")[0]
  }

  draw(control) {
    const made = {awaited: 0, kind: control.kind}
    const send = (choice) => {
      made.awaited = ++this.sent
      this.wire.chosen = JSON.stringify([this.sent, control.key, choice])
    }
    Object.assign(made, DRAWINGS[control.kind](send, control), {reason: element("div", "reason")})
    made.reason.role = "status"
    made.box = element("div", `control ${control.kind}`, made.root, made.reason)
    this.drawn.set(control.key, made)
    return made
  }

  place(parent, controls, heard, texts) {
    const boxes = controls.map((control) => {
      const old = this.drawn.get(control.key), made = old?.kind == control.kind ? old : this.draw(control)
      // A state from before the user's latest choice would pull the control back.
      if (made.awaited <= heard) made.show({...control, value: texts[control.key] ?? control.value})
      setText(made.reason, control.reason)
      made.box.classList.toggle("refused", !!control.reason)
      if (made.inside) this.place(made.inside, control.parts, heard, texts)
      return made.box
    })
    for (const child of [...parent.children]) if (!boxes.includes(child)) child.remove()
    for (const [index, box] of boxes.entries()) {
      if (parent.children[index] != box) parent.insertBefore(box, parent.children[index] ?? null)
    }
  }

  show() {
    const [heard, controls] = JSON.parse(this.wire.controls)
    this.place(this.root, controls, heard, JSON.parse(this.wire.texts))
  }
}

export function render({model, view}) {
  const [wire] = view.model.tags, form = new Form(wire), show = () => queueMicrotask(() => form.show())
  const signals = ["controls", "texts"].map((name) => wire.properties[name].change)
  for (const signal of signals) signal.connect(show)
  model.on("remove", () => signals.forEach((signal) => signal.disconnect(show)))
  form.show()
  return form.root
}
