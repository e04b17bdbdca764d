import { memo, useEffect, useRef } from "react";
import type { Problem } from "../api/types";
import type { Draft } from "./useDraft";
import { pairOf, spanOfPair, walk, type Reading } from "./yaml";

interface Props {
  draft: Draft;
  problems: Problem[];
  selected?: string;
}

function linesOfNode({ text, doc }: Reading, name = ""): number[] {
  const pair = pairOf(walk(doc, ["nodes"]), name);
  return pair ? spanOfPair(text, pair).map((offset) => text.slice(0, offset).split("\n").length) : [];
}

/** A plain text area, whose own text is clear, over a coloured copy. */
export function YamlEditor({ draft, problems, selected }: Props) {
  const frame = useRef<HTMLElement>(null);
  const faulty = new Set(problems.map(({ line }) => line));
  const [first = 0, last = 0] = linesOfNode(draft.reading, selected);
  useEffect(() => {
    const line = frame.current?.querySelector<HTMLElement>('[data-selected="true"]');
    if (line) frame.current?.scrollTo({ top: line.offsetTop - 120 });
  }, [selected]);
  return (
    <section className="yaml" ref={frame}>
      <div className="yaml-sheet">
        <div aria-hidden>
          {draft.text.split(/\r?\n/).map((line, i) => (
            <Line key={i} text={line} number={i + 1} faulty={faulty.has(i + 1)} selected={first <= i + 1 && i + 1 <= last} />
          ))}
        </div>
        <textarea
          aria-label="YAML"
          wrap="off"
          spellCheck={false}
          autoCapitalize="none"
          value={draft.text}
          onChange={(event) => draft.type(event.target.value)}
        />
      </div>
    </section>
  );
}

// Only for colour: a quoted string, a comment or a key.
const tokens = /("(?:[^"\\]|\\.)*"|(?<=^|\s)#.*|(?<=^|[\s{,])[\p{L}\p{N}_$.-]+:(?=\s|$))/u;
const classes: Partial<Record<string, string>> = { '"': "yaml-string", "#": "yaml-comment" };

const Line = memo(function Line({
  text,
  number,
  faulty,
  selected,
}: {
  text: string;
  number: number;
  faulty: boolean;
  selected: boolean;
}) {
  return (
    <div className="yaml-line" data-number={number} data-faulty={faulty} data-selected={selected}>
      {text.split(tokens).map((part, i) =>
        i % 2 === 0 ? (
          part
        ) : (
          <span key={i} className={classes[part.charAt(0)] ?? "yaml-key"}>
            {part}
          </span>
        ),
      )}
    </div>
  );
});
