import { useVirtualizer } from "@tanstack/react-virtual";
import { useRef, type ReactNode } from "react";

interface Props<T> {
  label: string;
  items: T[];
  rowHeight: number;
  children: (item: T) => ReactNode;
}

/** Draws only the rows that are in view. They may differ from `rowHeight`. */
export function VirtualList<T>({ label, items, rowHeight, children }: Props<T>) {
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => rowHeight,
    overscan: 8,
    useFlushSync: false,
  });
  return (
    <div ref={scroller} className="virtual" tabIndex={0} role="region" aria-label={label}>
      <ol style={{ height: rows.getTotalSize() }}>
        {rows.getVirtualItems().map(({ index, start }) => (
          <li key={index} ref={rows.measureElement} data-index={index} style={{ top: start }}>
            {children(items[index] as T)}
          </li>
        ))}
      </ol>
    </div>
  );
}
