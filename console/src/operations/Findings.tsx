import { useGet } from "../api/queries";
import type { Finding, List } from "../api/types";
import { count } from "../ui/format";
import { Notice } from "../ui/states";

/** What `stride doctor` would say is wrong, in one line until it is opened. */
export function Findings() {
  const findings = useGet<List<Finding>>("/v1/doctor", 60_000).data?.items.filter(({ level }) => level !== "ok") ?? [];
  const faults = findings.filter(({ level }) => level === "fail").length;
  if (findings.length === 0) return null;
  const sums = [faults > 0 && count(faults, "fault"), findings.length > faults && count(findings.length - faults, "warning")];
  return (
    <Notice tone={faults > 0 ? "bad" : "warn"}>
      <details className="findings">
        <summary>This installation has {sums.filter(Boolean).join(" and ")}</summary>
        {findings.map(({ message, fix }, i) => (
          <p key={i}>
            {message} {fix && <span className="muted">— {fix}</span>}
          </p>
        ))}
      </details>
    </Notice>
  );
}
