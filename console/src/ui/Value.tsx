import { isObject, textOf, type Json } from "../api/json";
import { humanize, plain } from "./format";
import { Some } from "./Some";

const pageSize = 50;
const openLevels = 3;

interface Props {
  value: Json | undefined;
  /** For engineers: names as they are, and values as JSON. */
  raw?: boolean;
  level?: number;
}

/** A user's JSON as a list of labels and values. What is long or deep is drawn on request. */
export function Value({ value, raw = false, level = 0 }: Props) {
  const entries = entriesOf(value, raw);
  if (entries.length === 0) {
    return raw ? <code className="text">{JSON.stringify(value)}</code> : <span className="text">{inWords(value)}</span>;
  }
  return (
    <dl className="values" data-raw={raw} data-list={Array.isArray(value)}>
      <Some items={entries} first={level < openLevels ? pageSize : 0}>
        {([label, item], i) => (
          <div key={i}>
            <dt>{label}</dt>
            <dd>
              <Value value={item} raw={raw} level={level + 1} />
            </dd>
          </div>
        )}
      </Some>
    </dl>
  );
}

function entriesOf(value: Json | undefined, raw: boolean): [string, Json | undefined][] {
  if (Array.isArray(value)) return value.map((item, i) => [String(raw ? i : i + 1), item]);
  return isObject(value) ? Object.entries(value).map(([key, item]) => [raw ? key : humanize(key), item]) : [];
}

function inWords(value: Json | undefined): string {
  if (typeof value === "boolean") return value ? "Yes" : "No";
  return value === null || value === "" || Array.isArray(value) || isObject(value) ? "—" : plain(textOf(value));
}
