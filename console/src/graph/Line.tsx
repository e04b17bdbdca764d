import type { Point } from "@dagrejs/dagre";
import { BaseEdge, getBezierPath, getSmoothStepPath, type Edge, type EdgeProps } from "@xyflow/react";

/** `points` is the layout's way round other nodes. It no longer holds once an end has been moved. */
export type LineEdge = Edge<{ points?: Point[] }, "line">;

export function Line(edge: EdgeProps<LineEdge>) {
  const [path, labelX, labelY] = pathOf(edge);
  return (
    <BaseEdge
      path={path}
      labelX={labelX}
      labelY={labelY}
      label={edge.label}
      labelBgPadding={[5, 2]}
      labelBgBorderRadius={4}
      markerEnd={edge.markerEnd}
    />
  );
}

function pathOf(edge: EdgeProps<LineEdge>): [string, number, number, ...number[]] {
  const downward = edge.targetY > edge.sourceY;
  const laid = edge.data?.points;
  if (!laid || edge.source === edge.target) {
    return downward
      ? getBezierPath(edge)
      : getSmoothStepPath({ ...edge, borderRadius: 12, centerX: Math.max(edge.sourceX, edge.targetX) + 140 });
  }
  // Between neighbours, one curve does, unless a label has its place on the way.
  const via = laid.length === 3 && !edge.label ? [] : laid.slice(1, -1);
  const points = downward ? [{ x: edge.sourceX, y: edge.sourceY }, ...via, { x: edge.targetX, y: edge.targetY }] : laid;
  const curves = points.map(({ x, y }, i) => {
    const last = points[i - 1];
    if (!last) return `M${x},${y}`;
    const pull = 0.75 * (y - last.y);
    return `C${last.x},${last.y + pull} ${x},${y - pull} ${x},${y}`;
  });
  const middle = laid[Math.floor(laid.length / 2)];
  return [curves.join(""), middle?.x ?? 0, middle?.y ?? 0];
}
