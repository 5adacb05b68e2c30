// How each kind of control is drawn. A drawing gives its `root`, a `show` for the control's state,
// and an `inside` if it holds others. It calls `send` only from the user's own input events.
import {element, setText} from "./dom.js"

const input = (type, properties = {}) => Object.assign(element("input", ""), {type, ...properties})

// The label and the inputs in a line, and help that opens below them.
function labelled(...inputs) {
  const name = element("span", "name"), help = element("div", "help"), ask = element("button", "ask", "i")
  const checks = inputs[0].type == "checkbox"
  const label = checks ? element("label", "", ...inputs, name) : element("div", "field", name, ...inputs)
  Object.assign(ask, {tabIndex: -1, onclick: () => { help.hidden = !help.hidden }})
  help.hidden = true
  function describe(control) {
    setText(name, control.label)
    setText(help, control.help)
    Object.assign(ask, {title: control.help, ariaLabel: "Help", disabled: !control.help})
    for (const each of label.querySelectorAll("input, select, textarea")) {
      Object.assign(each, {ariaLabel: control.label, ariaDescription: control.help})
    }
  }
  return {root: element("div", "", element("div", "across", label, ask), help), describe}
}

function items({options, headings = []}) {
  const made = []
  for (const [index, text] of options.entries()) {
    const label = headings[index], option = new Option(text, text)
    if (label && label != headings[index - 1]) made.push(Object.assign(element("optgroup", ""), {label}))
    if (label) made.at(-1).append(option)
    else made.push(option)
  }
  return made
}

function menu(send) {
  const select = element("select", ""), {root, describe} = labelled(select)
  select.onchange = () => send(select.value)
  let listed
  return {root, show(control) {
    describe(control)
    if (listed != (listed = control.options.join("\n"))) select.replaceChildren(...items(control))
    if (select.value != control.value) select.value = control.value
    select.title = control.value
  }}
}

function switch_(send) {
  const box = input("checkbox", {role: "switch", onchange: () => send(box.checked)}), {root, describe} = labelled(box)
  return {root, show(control) {
    describe(control)
    box.checked = control.value
  }}
}

// What is being typed is left alone. Enter sends it, and so does leaving the box.
function typedLine(send) {
  const box = input("text", {spellcheck: false})
  let typing = false, shown = ""
  box.oninput = () => { typing = true }
  box.onblur = () => {
    if (typing) send(box.value)
    typing = false
  }
  box.onkeydown = ({key}) => {
    if (key == "Enter") box.onblur()
    if (key == "Escape") {
      [box.value, typing] = [shown, false]
      send(null)
    }
    if ((key == "Enter" || key == "Escape") && !box.dataset.tabbed) box.blur() // so that keys are shortcuts again
  }
  box.onkeyup = ({key}) => { if (key == "Tab") box.dataset.tabbed = "yes" }
  box.onpointerdown = () => { delete box.dataset.tabbed }
  return {box, fill(text) {
    shown = text
    if (!typing && box.value != text) box.value = text
  }}
}

function line(send) {
  const {box, fill} = typedLine(send), {root, describe} = labelled(box)
  return {root, show(control) {
    describe(control)
    fill(control.typed ?? control.value)
  }}
}

// A slider reports on release. It moves in steps, or over rungs.
function number(send) {
  const slider = input("range"), {box, fill} = typedLine(send), {root, describe} = labelled(slider, box)
  const at = () => `${rungs ? rungs[slider.value] : +(+slider.value).toFixed(10)}`
  let rungs, held = false
  slider.oninput = () => fill(at())
  slider.onchange = () => send(at())
  slider.onpointerdown = () => { held = true }
  slider.onpointerup = slider.onpointercancel = slider.onblur = () => { held = false }
  return {root, show(control) {
    describe(control)
    if (held) return
    rungs = control.rungs
    const {min, max, step} = rungs ? {min: 0, max: rungs.length - 1, step: 1} : control
    slider.hidden = step == null
    if (!slider.hidden) Object.assign(slider, {min, max, step})
    slider.value = rungs ? rungs.indexOf(control.value) : control.value
    slider.ariaValueText = `${control.value}`
    fill(`${control.typed ?? control.value}`)
  }}
}

// A new value gets a new box, as the browser's own undo would mix it with the old one.
function text(send) {
  const holder = element("div", "holder"), {root, describe} = labelled(holder)
  const apply = element("button", "plain", "Apply"), discard = element("button", "plain", "Discard")
  const buttons = element("div", "buttons", apply, discard, element("span", "help", "Shift+Enter applies"))
  let area, typing = false, latest
  function submit(choice = area.value) {
    typing = false
    send(choice)
  }
  function renew(value) {
    const focused = area?.matches(":focus")
    area = Object.assign(element("textarea", ""), {value, wrap: "off", spellcheck: false})
    area.oninput = () => {
      typing = area.value != latest.value
      fit()
    }
    area.onkeydown = (event) => {
      if (event.key != "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return
      event.preventDefault()
      submit()
    }
    area.onchange = () => { if (typing) submit() }
    holder.replaceChildren(area)
    if (focused) area.focus()
  }
  function fit() {
    area.rows = Math.min(area.value.split("\n").length, 12)
    area.dataset.edited = typing || !!latest.reason
    buttons.hidden = !typing && !latest.reason
  }
  apply.onclick = () => submit()
  discard.onclick = () => submit(null)
  for (const each of [apply, discard]) each.onpointerdown = (event) => event.preventDefault() // or leaving the box would apply it
  root.append(buttons)
  return {root, show(control) {
    latest = control
    if (!typing && area?.value != control.value) renew(control.value)
    describe(control)
    fit()
  }}
}

function button(send) {
  const root = element("button", "plain")
  root.onclick = () => send(true)
  return {root, show({label, symbol, main = false, disabled = false}) {
    setText(root, symbol ?? label)
    Object.assign(root, {disabled, ariaLabel: label, title: symbol ? label : ""})
    root.classList.toggle("main", main)
  }}
}

function radios(send, {key, label, options}) {
  const inputs = options.map((value) => input("radio", {name: key, value, onchange: () => send(value)}))
  const root = element("div", "choices", ...inputs.map((each) => element("label", "", each, each.value)))
  Object.assign(root, {role: "radiogroup", ariaLabel: label})
  return {root, show({value}) { for (const each of inputs) each.checked = each.value == value }}
}

function tabs(send, {label, options}) {
  const all = options.map((title) => Object.assign(element("button", "", title), {role: "tab"}))
  const root = Object.assign(element("div", "", ...all), {role: "tablist", ariaLabel: label})
  function show({value}) {
    for (const each of all) Object.assign(each, {ariaSelected: each.textContent == value, tabIndex: each.textContent == value ? 0 : -1})
  }
  for (const [index, each] of all.entries()) {
    each.onclick = () => {
      show({value: each.textContent})
      send(each.textContent)
    }
    each.onkeydown = ({key}) => {
      const by = {ArrowLeft: -1, ArrowRight: 1}[key]
      if (by && each.matches(":focus-visible")) all.at((index + by) % all.length).focus()
    }
  }
  return {root, show}
}

function group(send, {label, value}) {
  const head = element("button", "", label), inside = element("div", "inside")
  const open = (on) => { [head.ariaExpanded, inside.hidden] = [on, !on] }
  head.onclick = () => open(inside.hidden)
  open(value)
  return {root: element("section", "", head, inside), inside, show() {}}
}

function row() {
  const inside = element("div", "buttons")
  return {root: inside, inside, show() {}}
}

function words() {
  const root = element("div", "words")
  return {root, show: ({value}) => setText(root, value)}
}

function progress() {
  const root = Object.assign(element("progress", ""), {max: 100})
  return {root, show: ({label, value}) => Object.assign(root, {value, ariaLabel: label})}
}

export const DRAWINGS = {
  menu, switch: switch_, line, number, text, button, radios, tabs, group, row, progress,
  remark: words, heading: words, warning: words,
}
