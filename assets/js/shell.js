// The page's frame: the bar, the sidebar, and the room that the grid and the open tab share.
import {arrangement} from "./arrangement.js"
import {element} from "./dom.js"
import {keepPressedCardInView} from "./pressed_card.js"

const ROOM_FOR_SIDEBAR = matchMedia("(width >= 1000px)")
const SIDEBAR_COVERS = matchMedia("(width < 700px)")
const HALL = {emphasis: 1.6, width: 1500, height: 900} // a smaller window has less emphasis

class Shell {
  constructor(cues, part) {
    Object.assign(this, {cues, chosenOpen: null, needs: {}})
    this.opener = Object.assign(element("button", "opener"), {ariaLabel: "Settings", title: "Settings"})
    this.opener.onclick = () => this.openSidebar(!this.sidebarIsOpen)
    const shade = Object.assign(element("div", "shade"), {onclick: () => this.openSidebar(false)})
    this.beside = element("div", "beside-grid", part("stage"), part("extras"), part("side"))
    this.whole = element("div", "without-grid", part("whole_page"))
    this.main = element("main", "", this.beside, this.whole)
    const brand = element("div", "brand", this.opener, element("b", "", "tdlab"))
    this.root = element("div", "shell", element("header", "", brand, part("header")), element("aside", "", part("sidebar")), shade, this.main)
  }

  get sidebarIsOpen() {
    return !this.needs.presenting && (this.chosenOpen ?? ROOM_FOR_SIDEBAR.matches)
  }

  openSidebar(open) {
    this.chosenOpen = open
    this.show()
  }

  escape(event) {
    const typing = event.composedPath()[0].matches("textarea, input[type=text]")
    if (event.key != "Escape" || typing || event.defaultPrevented) return
    if (this.needs.presenting) this.cues.escaped += 1
    else if (SIDEBAR_COVERS.matches) this.openSidebar(false)
  }

  receive() {
    const old = this.needs
    this.needs = JSON.parse(this.cues.needs)
    if (old.tab && old.tab != this.needs.tab && SIDEBAR_COVERS.matches) this.chosenOpen = false
    this.show()
  }

  show() {
    const {root, needs} = this
    root.classList.toggle("with-sidebar", this.sidebarIsOpen)
    root.classList.toggle("presenting", !!needs.presenting)
    this.opener.ariaExpanded = this.sidebarIsOpen
    this.beside.hidden = !!needs.fills_page
    this.whole.hidden = !needs.fills_page
    const emphasis = this.emphasise()
    if (!needs.grids || !root.isConnected) return
    const {name, stage, side} = arrangement(this.main.getBoundingClientRect(), needs, emphasis)
    this.beside.dataset.tab = name
    this.beside.style.setProperty("--stage", `${stage}px`)
    this.beside.style.setProperty("--side", `${side}px`)
  }

  emphasise() {
    const share = Math.min(innerWidth / HALL.width, innerHeight / HALL.height, 1)
    const emphasis = this.needs.presenting ? +Math.max(HALL.emphasis * share, 1).toFixed(1) : 1
    const {style} = document.documentElement
    if (emphasis != (style.getPropertyValue("--emphasis") || 1)) {
      style.setProperty("--emphasis", emphasis)
      dispatchEvent(new Event("resize")) // on which canvases read their styles again
    }
    return emphasis
  }
}

export function render({model, view}) {
  const [cues] = view.model.tags, shell = new Shell(cues, (name) => model.get_child(name))
  cues.properties.needs.change.connect(() => shell.receive())
  addEventListener("keydown", (event) => shell.escape(event))
  ROOM_FOR_SIDEBAR.addEventListener("change", () => shell.openSidebar(null))
  // Not at once, as opening the sidebar or setting the emphasis resizes what is being observed.
  new ResizeObserver(() => requestAnimationFrame(() => shell.show())).observe(shell.main)
  keepPressedCardInView(shell.root)
  shell.receive()
  return shell.root
}
