import { kinds } from "../graph/kinds";
import { humanize } from "../ui/format";

export const dragFormat = "application/x-stride-node";

export function Palette({ onAdd }: { onAdd: (type: string) => void }) {
  return (
    <div className="palette" role="group" aria-label="Add a node">
      <h3>Drag to add</h3>
      {[...kinds].map(([type, { icon: Icon }]) => (
        <button
          key={type}
          type="button"
          draggable
          onDragStart={(event) => event.dataTransfer.setData(dragFormat, type)}
          onClick={() => onAdd(type)}
        >
          <Icon /> {humanize(type)}
        </button>
      ))}
    </div>
  );
}
