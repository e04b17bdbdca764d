import { Graph, layout, type Point } from "@dagrejs/dagre";
import { startId, type Picture } from "./picture";

export interface Layout {
  /** The top left corner of each box. */
  corners: Map<string, Point>;
  /** The line of each arrow, from border to border. */
  lines: Map<string, Point[]>;
}

export function sizeOf(id: string) {
  return id === startId ? { width: 104, height: 34 } : { width: 200, height: 54 };
}

export function shorten(label: string) {
  return label.length > 28 ? `${label.slice(0, 27)}…` : label;
}

/** All that a layout depends on, as text, so that an edit that moves nothing costs none. */
export function shapeOf({ boxes, arrows }: Picture): string {
  const shape: Shape = [
    boxes.map(({ id }) => id),
    arrows.map(({ id, from, to, label, detour }) => [id, from, to, shorten(label).length, detour]),
  ];
  return JSON.stringify(shape);
}

type Shape = [boxes: string[], arrows: [id: string, from: string, to: string, labelLength: number, detour: boolean][]];

export function arrange(shape: string): Layout {
  const [boxes, arrows] = JSON.parse(shape) as Shape;
  // dagre keeps its nodes in plain objects, where a name such as `constructor` is taken.
  const key = (id: string) => `:${id}`;
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 36, ranksep: 48, edgesep: 24 });
  for (const id of boxes) graph.setNode(key(id), sizeOf(id));
  // dagre puts the last edge on the left. Detours belong on the right, under their handle.
  for (const [id, from, to, length, detour] of arrows.toReversed()) {
    graph.setEdge(key(from), key(to), { width: length * 6.5, height: length && 14, labelpos: "c", weight: detour ? 1 : 3 }, id);
  }
  layout(graph);
  const corner = (id: string): Point => {
    const { x, y } = graph.node(key(id)) as Point;
    return { x: x - sizeOf(id).width / 2, y: y - sizeOf(id).height / 2 };
  };
  return {
    corners: new Map(boxes.map((id) => [id, corner(id)])),
    lines: new Map(arrows.map(([id, from, to]) => [id, (graph.edge(key(from), key(to), id) as { points: Point[] }).points])),
  };
}
