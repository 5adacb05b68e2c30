// Fits a graph's nodes to a lane, bends its edges, and finds room for its words.

import {inView} from "./painter.js"
import {shortened, typeSize, widthOf} from "./shapes.js"

const RADIUS_PX = {least: 6, most: 30}
const ACTION_SHARE = 0.36 // of a state's radius
const SMALLEST_TYPE_PX = 9
const NUMBER = "−0.000" // as wide as the number beneath a name can be

const between = (one, other) => Math.hypot(one.x - other.x, one.y - other.y)

function placeNodes(scene, lane, viewport) {
  const {emphasis} = lane, [across, down] = [0, 1].map((axis) => inView(viewport, axis))
  const placed = (margin) => scene.nodes.map((node) => ({
    ...node,
    x: lane.left + across((margin + node.at[0] * (lane.width - 2 * margin)) / lane.width) * lane.width,
    y: lane.top + down((margin + node.at[1] * (lane.height - 2 * margin)) / lane.height) * lane.height,
  }))
  const share = (node) => (node.owner == null ? 1 : ACTION_SHARE)
  const loops = scene.edges.some((edge) => edge.from == edge.to)
  const nodes = placed(Math.min((loops ? 80 : 46) * emphasis, 0.14 * Math.min(lane.width, lane.height) + 8))
  const room = nodes.flatMap((node, index) => nodes.slice(0, index).map((other) => between(node, other) / (share(node) + share(other))))
  const most = Math.min(RADIUS_PX.most * emphasis, 0.1 * Math.min(lane.width, lane.height) / viewport.span[0])
  const radius = Math.max(Math.min(0.62 * Math.min(...room), most), RADIUS_PX.least)
  return new Map(nodes.map((node) => [node.cell, {...node, radius: Math.max(radius * share(node), 3.5)}]))
}

function rim(node, toward, gap = 0) {
  const share = ((node.ends ? 1.12 : 1) * node.radius + gap) / (between(node, toward) || 1)
  return {x: node.x + share * (toward.x - node.x), y: node.y + share * (toward.y - node.y)}
}

// A cubic curve, with the point at each share of the way along it.
function curve(points) {
  const [first, second, third, last] = points
  const at = (t) => {
    const weights = [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t ** 3]
    const sum = (axis) => points.reduce((total, point, index) => total + weights[index] * point[axis], 0)
    return {x: sum("x"), y: sum("y")}
  }
  const path = new Path2D(`M${first.x} ${first.y}C${second.x} ${second.y} ${third.x} ${third.y} ${last.x} ${last.y}`)
  return {at, path, tip: last, heading: [last.x - third.x, last.y - third.y]}
}

function bent(from, to, bend) {
  const length = between(from, to) || 1, aside = bend * Math.min(length, 220) / length
  const [dx, dy] = [to.x - from.x, to.y - from.y]
  const [near, far] = [0.33, 0.67].map((t) => ({x: from.x + t * dx + aside * dy, y: from.y + t * dy - aside * dx}))
  return curve([rim(from, near), near, far, rim(to, far, 1)])
}

// On the side that is furthest from the node's neighbours.
function loop(node, neighbours, count) {
  const angles = neighbours.map((other) => Math.atan2(other.y - node.y, other.x - node.x))
  const clearance = (angle) => Math.min(2, ...angles.map((other) => 1 - Math.cos(angle - other)))
  const choices = Array.from({length: 12}, (_, index) => (index - 3) * Math.PI / 6)
  const angle = choices.reduce((best, each) => (clearance(each) > clearance(best) + 1e-6 ? each : best))
  const reach = node.radius * (2.3 + 0.8 * count) + 8
  const [out, back] = [-0.5, 0.5].map((turn) => ({x: node.x + reach * Math.cos(angle + turn), y: node.y + reach * Math.sin(angle + turn)}))
  return curve([rim(node, out), out, back, rim(node, back, 1)])
}

// An edge is straight, unless it would lie on another or pass through a node.
function placeEdges(scene, nodes) {
  const seen = new Map(), all = [...nodes.values()]
  return scene.edges.map((edge) => {
    const from = nodes.get(edge.from), to = nodes.get(edge.to), key = `${edge.from} ${edge.to}`
    const count = seen.get(key) ?? 0
    seen.set(key, count + 1)
    if (from == to) {
      const others = scene.edges.filter((each) => (each.from == edge.from) != (each.to == edge.from))
      return {...edge, ...loop(from, others.map((each) => nodes.get(each.from == edge.from ? each.to : each.from)), count)}
    }
    const twoWay = from.owner == edge.to || scene.edges.some((each) => each.from == edge.to && each.to == edge.from)
    const least = 0.24 * (count + twoWay), inTheWay = all.filter((node) => node != from && node != to)
    const curves = (least ? [0, 0.14, 0.3] : [0, 0.16, -0.16, 0.32, -0.32]).map((more) => bent(from, to, least + more))
    const isClear = ({at}) => [1, 2, 3, 4, 5, 6, 7, 8, 9].every((tenths) => {
      const point = at(tenths / 10)
      return inTheWay.every((node) => between(node, point) > node.radius + 4)
    })
    return {...edge, ...(curves.find(isClear) ?? curves[0])}
  })
}

// Words take the first of their places that is free, and are left out if none is.
class Room {
  constructor(lane, nodes) {
    Object.assign(this, {lane, crowded: false, taken: nodes.map(({x, y, radius}) => ({x, y, width: 1.9 * radius, height: 1.9 * radius}))})
  }

  claim(places, width, height) {
    const {lane, taken} = this
    const within = (at, from, length, size) => Math.min(Math.max(at, from + size / 2), from + length - size / 2)
    const near = places
      .map(({x, y}) => ({x: within(x, lane.left, lane.width, width), y: within(y, lane.top, lane.height, height), width, height}))
      .filter((box, index) => between(box, places[index]) < width / 2)
    const free = near.find((box) => taken.every(
      (other) => 2 * Math.abs(box.x - other.x) > width + other.width || 2 * Math.abs(box.y - other.y) > height + other.height,
    ))
    if (free) taken.push(free)
    else this.crowded ||= near.length > 0
    return free
  }
}

function around(node, width, height) {
  const sides = [[0, -1], [0, 1], [1, 0], [-1, 0], [0.8, -0.8], [-0.8, -0.8], [0.8, 0.8], [-0.8, 0.8]]
  return sides.map(([dx, dy]) => ({x: node.x + dx * (node.radius + 3 + width / 2), y: node.y + dy * (node.radius + 2 + height / 2)}))
}

// Words that lie across another line could be taken for its own.
function clearestFirst(places, width, height, points) {
  const crossings = ({x, y}) => points.filter((point) => 2 * Math.abs(point.x - x) < width && 2 * Math.abs(point.y - y) < height).length
  return places.map((place) => ({...place, crossings: crossings(place)})).sort((one, other) => one.crossings - other.crossings)
}

function placeWords(lane, nodes, edges, links) {
  const size = typeSize(lane), small = 0.92 * size, room = new Room(lane, nodes)
  const points = new Map([...edges, ...links].map((line) => [line, Array.from({length: 21}, (_, index) => line.at(index / 20))]))
  const lines = [...points.values()].flat()
  for (const node of nodes) {
    const bold = node.owner == null, inner = Math.min(1.1 * size, 0.6 * node.radius, 1.9 * node.radius / widthOf(node.name, 1, true))
    if (bold && inner >= SMALLEST_TYPE_PX) {
      node.words = {x: node.x, y: node.y, text: node.name, size: inner}
      continue
    }
    const text = shortened(node.name, size, 9 * size, bold), height = 2.15 * size
    const width = Math.max(widthOf(text, size, bold), widthOf(NUMBER, small))
    const place = room.claim(clearestFirst(around(node, width, height), width, height, lines), width, height)
    node.words = place && {...place, text, size}
  }
  for (const edge of edges) {
    const [width, height] = [widthOf(edge.label, small) + 4, 1.15 * small]
    const others = [...points].filter(([line]) => line != edge).flatMap(([, along]) => along)
    const place = room.claim(clearestFirst([0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78].map(edge.at), width, height, others), width, height)
    edge.words = place && {...place, text: edge.label, size: small}
  }
  return room.crowded
}

// The `links` join states to their actions, and the `edges` lead on to the outcomes.
export function layOutGraph(scene, lane, viewport) {
  const nodes = placeNodes(scene, lane, viewport), edges = placeEdges(scene, nodes), all = [...nodes.values()]
  const links = all.filter((node) => node.owner != null).map((node) => ({cell: node.cell, ...bent(nodes.get(node.owner), node, 0)}))
  return {nodes, edges, links, crowded: placeWords(lane, all, edges, links)}
}
