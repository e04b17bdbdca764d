import type { ReactNode } from "react";
import { Link } from "react-router";
import { path } from "../api/http";
import { textOf, type Json } from "../api/json";
import { runPath, useGet } from "../api/queries";
import type { Run, RunEvent, RunTrace, Vote } from "../api/types";
import { at, nodesOf } from "../graph/picture";
import { Voter } from "../inbox/Signers";
import { useCan } from "../shell/session";
import { dateAndTime, duration, humanize, secondsBetween } from "../ui/format";
import { Section } from "../ui/layout";
import { monitorUrl, OutsideLink, RunLink } from "../ui/links";
import { Notice } from "../ui/states";
import { Some } from "../ui/Some";
import { IncidentCard } from "./IncidentCard";
import { WaitRow } from "./WaitRow";

interface Props {
  run: Run;
  definition?: Json;
}

export function Overview({ run, definition, events }: Props & { events: RunEvent[] }) {
  const votes = events.filter(({ type }) => type === "approval.decided");
  const waits = run.waiting_on.filter(({ kind }) => kind !== "incident");
  return (
    <div className="pane">
      {run.message && <Notice tone={run.status === "failed" ? "bad" : "neutral"}>{run.message}</Notice>}
      {run.incidents.length > 0 && (
        <Section title="Incidents">
          <Some items={run.incidents}>{(incident) => <IncidentCard key={incident.id} run={run.id} incident={incident} />}</Some>
        </Section>
      )}
      {waits.length > 0 && (
        <Section title="Waiting for">
          <Some items={waits}>{(wait, i) => <WaitRow key={i} run={run} wait={wait} />}</Some>
        </Section>
      )}
      {run.flags && (
        <Section title="Failures that did not stop it">
          <Some items={run.flags}>
            {({ node, message }, i) => (
              <Notice key={i} tone="warn">
                <strong>{node}</strong> {message}
              </Notice>
            )}
          </Some>
        </Section>
      )}
      {votes.length > 0 && (
        <Section title="Decisions">
          <ul className="signers">
            <Some items={votes}>{(event) => <Voter key={event.seq} vote={voteOf(event)} step={event.node} />}</Some>
          </ul>
        </Section>
      )}
      <Section title="About">
        <Facts run={run} definition={definition} />
      </Section>
      {run.children.length > 0 && (
        <Section title="Child runs">
          <Some items={run.children}>{(id) => <RunLink key={id} id={id} />}</Some>
        </Section>
      )}
    </div>
  );
}

function voteOf({ actor = "", decision, comment = "", value, change, at }: RunEvent): Omit<Vote, "seat"> {
  return { actor, for: change?.for, decision: decision as Vote["decision"], comment, data: value, at };
}

function queuesOf(definition: Json | undefined): string[] {
  const calls = [...nodesOf(definition).values()].filter((node) =>
    ["action", "func", "channel"].some((field) => at(node, [field]) !== undefined),
  );
  return [...new Set(calls.map((node) => textOf(at(node, ["queue"])) || "default")), "scheduler"];
}

function Facts({ run, definition }: Props) {
  const trace = useGet<RunTrace>(`${runPath(run.id)}/trace`).data;
  const facts: Record<string, ReactNode> = {
    Workflow: (
      <>
        <Link to={path`/runs?workflow=${run.workflow}`}>{run.workflow}</Link> <span className="muted">version {run.version}</span>
      </>
    ),
    Stage: humanize(run.stage),
    Started: `${dateAndTime(run.started_at)}${run.starter ? `, by ${run.starter}` : ""}`,
    Ended: run.ended_at && `${dateAndTime(run.ended_at)}, after ${duration(secondsBetween(run.started_at, run.ended_at))}`,
    Superstep: String(run.superstep),
    Parent: run.parent && <RunLink id={run.parent} />,
    "Fork of": run.fork_of && <RunLink id={run.fork_of} />,
    Trace:
      trace?.trace_id && (trace.url ? <OutsideLink href={trace.url}>Open in Jaeger</OutsideLink> : <code>{trace.trace_id}</code>),
    Queues:
      useCan("observe") &&
      queuesOf(definition).map((queue) => (
        <OutsideLink key={queue} href={monitorUrl(queue)}>
          {queue}
        </OutsideLink>
      )),
  };
  return (
    <dl className="values">
      {Object.entries(facts)
        .filter(([, fact]) => Boolean(fact))
        .map(([name, fact]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{fact}</dd>
          </div>
        ))}
    </dl>
  );
}
