import { Handle, Position, type Node, type NodeProps } from "@xyflow/react";
import { createElement } from "react";
import { iconOf, kinds } from "./kinds";
import { startId, type Box } from "./picture";
import type { Mark } from "./progress";

export type StepNode = Node<{ box: Box; mark?: Mark; dim: boolean }, "step">;

export function Step({ data: { box, mark, dim }, isConnectable }: NodeProps<StepNode>) {
  const isStart = box.id === startId;
  const detour = kinds.get(box.type)?.detour;
  return (
    <div
      className="step"
      data-type={box.type}
      data-tone={mark?.tone}
      data-state={mark?.word}
      data-dim={dim}
      title={mark?.note ?? box.detail}
    >
      <span className="step-icon">{createElement(iconOf(box.type))}</span>
      <span className="step-text">
        <strong className="clip">{isStart ? "Start" : box.id}</strong>
        {!isStart && <small className="clip">{mark?.note ?? (box.detail || box.type)}</small>}
      </span>
      {mark && !isStart && <span className="step-state">{mark.word}</span>}
      {!isStart && <Handle type="target" position={Position.Top} isConnectable={isConnectable} isConnectableStart={false} />}
      <Handle
        id="next"
        type="source"
        position={Position.Bottom}
        isConnectable={isConnectable && box.type !== "end"}
        title="Next"
      />
      <Handle
        id="detour"
        type="source"
        position={Position.Bottom}
        isConnectable={isConnectable && !!detour}
        title={detour?.name}
      />
    </div>
  );
}
