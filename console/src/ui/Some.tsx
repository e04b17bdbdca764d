import { useState, type ReactNode } from "react";
import { Button } from "./Button";

interface Props<T> {
  items: T[];
  first?: number;
  children: (item: T, index: number) => ReactNode;
}

/** The first items of a list that may hold thousands, and more on request. */
export function Some<T>({ items, first = 20, children }: Props<T>) {
  const [shown, setShown] = useState(first);
  return (
    <>
      {items.slice(0, shown).map(children)}
      {items.length > shown && (
        <Button look="quiet" onClick={() => setShown(2 * shown + 50)}>
          Show more ({(items.length - shown).toLocaleString()})
        </Button>
      )}
    </>
  );
}
