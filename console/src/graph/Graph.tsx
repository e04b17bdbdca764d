import "@xyflow/react/dist/base.css";
import "./graph.css";
import type { Point } from "@dagrejs/dagre";
import { Background, Controls, MarkerType, ReactFlow, type FitViewOptions, type ReactFlowProps } from "@xyflow/react";
import { useMemo, useState } from "react";
import { arrange, shapeOf, shorten, sizeOf, type Layout } from "./layout";
import { Line, type LineEdge } from "./Line";
import { startId, type Picture } from "./picture";
import type { Mark, Progress } from "./progress";
import { Step, type StepNode } from "./Step";

const nodeTypes = { step: Step };
const edgeTypes = { line: Line };
const arrowHead = { type: MarkerType.ArrowClosed, width: 22, height: 22, markerUnits: "userSpaceOnUse", color: "context-stroke" };
export const wholeGraph: FitViewOptions = { maxZoom: 1, padding: { x: "24px", top: "24px", bottom: "56px" } };
/** Past this many nodes, the whole graph would be too small to read. */
const readable = 24;

export function useLayout(picture: Picture): Layout {
  const shape = shapeOf(picture);
  return useMemo(() => arrange(shape), [shape]);
}

interface Props extends ReactFlowProps<StepNode, LineEdge> {
  picture: Picture;
  layout: Layout;
  /** Corners that override the layout's. */
  moved?: ReadonlyMap<string, Point>;
  progress?: Progress;
  faults?: ReadonlyMap<string, Mark>;
  /** The ID of a box or an arrow. */
  selected?: string;
  onPick: (id?: string) => void;
  onMoved?: (id: string, corner: Point) => void;
}

export function Graph({ picture, layout, moved, progress, faults, selected, onPick, onMoved, ...flow }: Props) {
  const editable = onMoved !== undefined;
  const nodes = useMemo(
    () =>
      picture.boxes.map((box): StepNode => {
        const mark = faults?.get(box.id) ?? progress?.marks.get(box.id);
        return {
          id: box.id,
          type: "step",
          position: moved?.get(box.id) ?? layout.corners.get(box.id) ?? { x: 0, y: 0 },
          ...sizeOf(box.id),
          measured: sizeOf(box.id),
          selected: box.id === selected,
          deletable: box.id !== startId,
          ariaLabel: [box.id, box.type, mark?.word].filter(Boolean).join(", "),
          data: { box, mark, dim: progress !== undefined && !mark },
        };
      }),
    [picture, layout, moved, progress, faults, selected],
  );
  const edges = useMemo(() => {
    const isLaid = (id: string) => !moved?.has(id) || JSON.stringify(moved.get(id)) === JSON.stringify(layout.corners.get(id));
    return picture.arrows.map((arrow): LineEdge => ({
      id: arrow.id,
      type: "line",
      source: arrow.from,
      sourceHandle: arrow.detour ? "detour" : "next",
      target: arrow.to,
      label: shorten(arrow.label),
      className: [arrow.detour && "detour", progress?.took(arrow) && "taken"].filter(Boolean).join(" "),
      markerEnd: arrowHead,
      selected: arrow.id === selected,
      selectable: editable && arrow.at !== undefined,
      deletable: arrow.at !== undefined,
      data: { points: isLaid(arrow.from) && isLaid(arrow.to) ? layout.lines.get(arrow.id) : undefined },
    }));
  }, [picture, layout, moved, progress, selected, editable]);
  const [firstView] = useState(() => firstViewOf(nodes));

  function pickAmong(changes: { id: string; selected: boolean }[]) {
    const picked = changes.find((change) => change.selected);
    if (picked) onPick(picked.id);
  }

  return (
    <ReactFlow
      className={editable ? "graph editable" : "graph"}
      {...{ nodes, edges, nodeTypes, edgeTypes }}
      onNodesChange={(changes) => {
        pickAmong(changes.getByType("select"));
        for (const { id, position } of changes.getByType("position")) if (position) onMoved?.(id, position);
      }}
      onEdgesChange={(changes) => pickAmong(changes.getByType("select"))}
      onPaneClick={() => onPick()}
      nodesDraggable={editable}
      nodesConnectable={editable}
      edgesFocusable={editable}
      deleteKeyCode={editable ? ["Delete", "Backspace"] : null}
      selectionKeyCode={null}
      multiSelectionKeyCode={null}
      onlyRenderVisibleElements={nodes.length > readable}
      minZoom={0.1}
      fitView
      fitViewOptions={firstView}
      panOnScroll
      {...flow}
    >
      <Background gap={20} size={1.2} />
      <Controls orientation="horizontal" showInteractive={false} fitViewOptions={wholeGraph} />
    </ReactFlow>
  );
}

/** Of a large graph, the node at which the run stands, or else the start with room below it. */
function firstViewOf(nodes: StepNode[]): FitViewOptions {
  if (nodes.length > 1 && nodes.length <= readable) return wholeGraph;
  const live = nodes.find(({ data }) => data.mark && data.mark.tone !== "good" && data.mark.tone !== "neutral");
  if (live) return { ...wholeGraph, nodes: [{ id: live.id }] };
  return { maxZoom: 1, nodes: [{ id: startId }], padding: { top: "24px", bottom: "80%" } };
}
