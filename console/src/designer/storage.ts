// Drafts are kept by the browser's tab, so that they outlive a reload and a lapsed login.

export interface Base {
  /** 0 for a workflow that has never been published. */
  version: number;
  source: string;
}

interface Stored {
  base: Base;
  text: string;
}

const prefix = "stride.draft.";

export function storedDraft(workflow: string): Stored | null {
  return JSON.parse(sessionStorage.getItem(prefix + workflow) ?? "null") as Stored | null;
}

export function storeDraft(workflow: string, draft: Stored) {
  if (draft.text === draft.base.source) sessionStorage.removeItem(prefix + workflow);
  else sessionStorage.setItem(prefix + workflow, JSON.stringify(draft));
}

export function draftNames(): string[] {
  return Object.keys(sessionStorage).flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
}
