import type { Problem } from "../api/types";
import { joinFacts } from "../ui/format";
import { ErrorNotice } from "../ui/states";

interface Props {
  problems: Problem[];
  /** Why an edit or the check itself failed. */
  error: Error | null;
  onPick: (node?: string) => void;
}

export function Problems({ problems, error, onPick }: Props) {
  if (problems.length === 0 && !error) return null;
  return (
    <div className="problems" role="region" aria-label="Problems">
      <ErrorNotice error={error} />
      {problems.map(({ line, node, message }, i) => (
        <button key={i} type="button" onClick={() => onPick(node)}>
          <strong>{joinFacts(node, !!line && `line ${line}`)}</strong> {message}
        </button>
      ))}
    </div>
  );
}
