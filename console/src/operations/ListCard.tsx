import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { refreshEvery, useGet } from "../api/queries";
import type { Page } from "../api/types";
import { Card, Table, type Column } from "../ui/layout";
import { Empty, Loaded } from "../ui/states";

interface Props<T> {
  title: string;
  url: string;
  columns: Column<T>[];
  keyOf: (row: T) => string;
  empty: { icon: LucideIcon; title: string };
  aside?: ReactNode;
}

/** A table that keeps itself current. */
export function ListCard<T>({ title, url, columns, keyOf, empty, aside }: Props<T>) {
  return (
    <Card title={title} aside={aside}>
      <Loaded query={useGet<Page<T>>(url, refreshEvery)}>
        {({ items, next }) => (
          <>
            {items.length === 0 ? <Empty {...empty} /> : <Table columns={columns} rows={items} keyOf={keyOf} />}
            {next && <p className="strip muted">Only the first {items.length} are shown.</p>}
          </>
        )}
      </Loaded>
    </Card>
  );
}
