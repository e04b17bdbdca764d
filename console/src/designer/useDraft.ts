import { useEffect, useMemo, useState } from "react";
import type { Edit } from "./edits";
import { storeDraft, storedDraft, type Base } from "./storage";
import { read } from "./yaml";

const undoDepth = 100;
/** Keys that are typed within this many milliseconds are undone together. */
const burst = 1000;

interface History {
  past: string[];
  text: string;
  future: string[];
  typedAt?: number;
}

/** A definition's text as it is edited. */
export function useDraft(workflow: string, opened: Base) {
  const [base, setBase] = useState(() => storedDraft(workflow)?.base ?? opened);
  const [history, setHistory] = useState<History>(() => ({
    past: [],
    text: storedDraft(workflow)?.text ?? opened.source,
    future: [],
  }));
  const [error, setError] = useState<Error | null>(null);
  const { past, text, future, typedAt = 0 } = history;
  const changed = text !== base.source;

  useEffect(() => {
    storeDraft(workflow, { base, text });
    if (!changed) return;
    const warn = (event: Event) => event.preventDefault();
    addEventListener("beforeunload", warn);
    return () => removeEventListener("beforeunload", warn);
  }, [workflow, base, text, changed]);

  function put(next: string, now?: number) {
    const joins = now !== undefined && now - typedAt < burst;
    if (next !== text)
      setHistory({ past: joins ? past : [...past.slice(-undoDepth), text], text: next, future: [], typedAt: now });
    setError(null);
  }

  /** Reports whether the edit was made. One that would leave no YAML is not. */
  function edit(change: Edit): boolean {
    try {
      if (read(text).definition === undefined) throw new Error("Mend the YAML first: it cannot be read");
      const next = change(text);
      if (read(next).definition === undefined) throw new Error("That would break the YAML, so it was not done");
      put(next);
      return true;
    } catch (refusal) {
      setError(refusal as Error);
      return false;
    }
  }

  return {
    base,
    setBase,
    text,
    changed,
    error,
    reading: useMemo(() => read(text), [text]),
    edit,
    replace: (next: string) => put(next),
    type: (next: string) => put(next, Date.now()),
    undo:
      past.length > 0
        ? () => setHistory({ past: past.slice(0, -1), text: past.at(-1) ?? text, future: [text, ...future] })
        : undefined,
    redo:
      future.length > 0
        ? () => setHistory({ past: [...past, text], text: future[0] ?? text, future: future.slice(1) })
        : undefined,
  };
}

export type Draft = ReturnType<typeof useDraft>;
