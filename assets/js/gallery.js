// A card for each of the studies that can be opened.
import {element} from "./dom.js"

export function render({model}) {
  function card({title, about, picture}, index) {
    const image = picture ? [Object.assign(element("img", ""), {src: picture, alt: ""})] : []
    const button = element("button", "card", ...image, element("b", "", title), element("span", "", about))
    button.onclick = () => { model.chosen = [model.chosen[0] + 1, index] }
    return button
  }
  return element("div", "cards", ...model.cards.map(card))
}
