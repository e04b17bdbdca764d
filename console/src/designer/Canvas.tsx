import type { Point } from "@dagrejs/dagre";
import { Panel, useReactFlow } from "@xyflow/react";
import { LayoutGrid } from "lucide-react";
import { useMemo, useState, type DragEvent } from "react";
import type { Problem } from "../api/types";
import { Graph, useLayout, wholeGraph } from "../graph/Graph";
import { sizeOf } from "../graph/layout";
import { pictureOf } from "../graph/picture";
import type { Mark, Progress } from "../graph/progress";
import { Button } from "../ui/Button";
import { addNode, clear, connect, freeName, removeNode } from "./edits";
import { dragFormat, Palette } from "./Palette";
import type { Draft } from "./useDraft";

interface Props {
  draft: Draft;
  problems?: Problem[];
  progress?: Progress;
  selected?: string;
  onPick: (id?: string) => void;
}

function faultsOf(problems: Problem[] = []) {
  return new Map(
    problems
      .toReversed()
      .map(({ node = "", message }): [string, Mark] => [node, { tone: "bad", word: "problem", note: message }]),
  );
}

/** While the text is not YAML, the picture stays as it last was. */
function usePicture({ reading: { definition } }: Draft) {
  const [readable, setReadable] = useState(definition);
  if (definition !== undefined && definition !== readable) setReadable(definition);
  return useMemo(() => pictureOf(readable), [readable]);
}

export function Canvas({ draft, problems, progress, selected, onPick }: Props) {
  const flow = useReactFlow();
  const picture = usePicture(draft);
  const layout = useLayout(picture);
  const faults = useMemo(() => faultsOf(problems), [problems]);
  const [moved, setMoved] = useState<ReadonlyMap<string, Point>>(new Map());
  const [drawn, setDrawn] = useState(picture);
  if (drawn !== picture) {
    setDrawn(picture);
    setMoved(followRename(moved, drawn.boxes, picture.boxes));
  }

  // Once one node is placed by hand all stay where they are, or each new line would shuffle them.
  const place = (id: string, corner: Point) => setMoved((now) => new Map([...layout.corners, ...now, [id, corner]]));

  function tidy() {
    setMoved(new Map());
    requestAnimationFrame(() => void flow.fitView(wholeGraph));
  }

  function add(type: string, centre?: Point) {
    const name = freeName(draft.text, type);
    if (!draft.edit((text) => addNode(text, name, type))) return;
    const { width, height } = sizeOf(name);
    if (centre) place(name, { x: centre.x - width / 2, y: centre.y - height / 2 });
    else tidy();
    onPick(name);
  }

  function drop(event: DragEvent) {
    event.preventDefault();
    const type = event.dataTransfer.getData(dragFormat);
    if (type) add(type, flow.screenToFlowPosition({ x: event.clientX, y: event.clientY }));
  }

  function remove({ nodes: [node], edges: [edge] }: Record<"nodes" | "edges", { id: string }[]>) {
    const written = picture.arrows.find(({ id }) => id === edge?.id)?.at;
    draft.edit((text) => (node ? removeNode(text, node.id) : written ? clear(text, written) : text));
    onPick();
  }

  return (
    <div className="canvas">
      <Palette onAdd={add} />
      <div className="canvas-sheet" onDragOver={(event) => event.preventDefault()} onDrop={drop}>
        <Graph
          {...{ picture, layout, moved, faults, progress, selected, onPick }}
          onMoved={place}
          onConnect={({ source, target, sourceHandle }) =>
            draft.edit((text) => connect(text, source, target, sourceHandle === "detour"))
          }
          onDelete={remove}
        />
        {picture.boxes.length === 1 && (
          <p className="canvas-hint">Drag a node here, then draw a line to it from the dot under Start.</p>
        )}
        {moved.size > 0 && (
          <Panel position="top-right">
            <Button icon={LayoutGrid} onClick={tidy}>
              Tidy
            </Button>
          </Panel>
        )}
      </div>
    </div>
  );
}

/** A node that has a new name in the same place of the definition keeps its place on the canvas. */
function followRename(moved: ReadonlyMap<string, Point>, before: { id: string }[], after: { id: string }[]) {
  const renamed = after.flatMap(({ id }, i) => {
    const corner = moved.get(before[i]?.id ?? "");
    return before.length === after.length && corner && !moved.has(id) ? [[id, corner] as const] : [];
  });
  return renamed.length === 0 ? moved : new Map([...moved, ...renamed]);
}
