import { useMutation } from "@tanstack/react-query";
import { FlaskConical } from "lucide-react";
import { useState } from "react";
import { send } from "../api/http";
import { member, readJsonField, textOf, type Json, type JsonObject } from "../api/json";
import type { Rehearsal } from "../api/types";
import { draftOf, valueOf, type Draft } from "../form/draft";
import { SchemaForm } from "../form/SchemaForm";
import { nodesOf } from "../graph/picture";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { fieldsOf, type Fields } from "../ui/Dialog";
import { Field, JsonField } from "../ui/Field";
import { Section } from "../ui/layout";
import { Some } from "../ui/Some";
import { ErrorNotice, Notice } from "../ui/states";
import { Value } from "../ui/Value";

export interface Trial extends Rehearsal {
  source: string;
}

interface Props {
  /** It is hidden and not removed, so that what was typed stays. */
  hidden: boolean;
  source: string;
  /** There is none while the draft has problems. */
  definition?: JsonObject;
  trial?: Trial;
  onTried: (trial: Trial) => void;
}

/** How a node may be told to end, the default first. */
function outcomesOf(node: Json | undefined): string[] {
  const type = textOf(member(node, "type"));
  const late = member(node, "deadline") === undefined ? [] : ["deadline"];
  if (type === "approval") return ["approve", "reject", ...late];
  if (type === "signal") return ["arrive", ...late];
  return member(node, "on_error") === undefined ? [] : ["succeed", "fail"];
}

export function TryPanel({ hidden, source, definition, trial, onTried }: Props) {
  const schema = JSON.stringify(definition?.input ?? null);
  const [typed, setTyped] = useState<{ schema: string; form: Draft }>();
  const form = typed?.schema === schema ? typed.form : draftOf(definition?.input, "input", definition?.input !== undefined);
  const choices = [...nodesOf(definition)]
    .map(([name, node]) => ({ name, outcomes: outcomesOf(node) }))
    .filter(({ outcomes }) => outcomes.length > 1);
  const attempt = useMutation({
    mutationFn: async (field: Fields) => {
      const outcomes = Object.fromEntries(
        choices.map(({ name }) => [name, field(`outcome ${name}`)] as const).filter(([, outcome]) => outcome),
      );
      const body = { source, outcomes, input: valueOf(form), results: readJsonField("Results", field("results")) };
      onTried({ ...(await send<Rehearsal>("POST", "/v1/drafts/try", body)), source });
    },
  });
  return (
    <form
      className="pane inspector"
      hidden={hidden}
      onSubmit={(event) => {
        event.preventDefault();
        attempt.mutate(fieldsOf(event.currentTarget));
      }}
    >
      {definition ? (
        <p className="muted">Nothing is called, stored or sent, and timers are skipped.</p>
      ) : (
        <Notice tone="warn">Mend the problems first.</Notice>
      )}
      <SchemaForm draft={form} onChange={(next) => setTyped({ schema, form: next })} />
      <details>
        <summary>Decisions and results</summary>
        {choices.map(({ name, outcomes }) => (
          <Field key={name} label={name}>
            <select name={`outcome ${name}`}>
              {outcomes.map((outcome, i) => (
                <option key={outcome} value={i === 0 ? "" : outcome}>
                  {outcome}
                </option>
              ))}
            </select>
          </Field>
        ))}
        <JsonField
          name="results"
          label="Results"
          hint="What calls, signals and forms give, by node. Others get placeholders."
          example={'{"pay": {"id": "p-17"}}'}
        />
      </details>
      <Button type="submit" icon={FlaskConical} look="primary" disabled={!definition || attempt.isPending}>
        Try it
      </Button>
      <ErrorNotice error={attempt.error} />
      {trial && <Outcome trial={trial} />}
    </form>
  );
}

function Outcome({ trial: { run, route, stopped } }: { trial: Trial }) {
  return (
    <>
      <Section title="Route">
        <p className="route" role="status">
          <Some items={route} first={50}>
            {({ node }, i) => <span key={i}>{node}</span>}
          </Some>
          <Badge status={run.status} />
        </p>
        {stopped && <Notice tone="warn">{stopped}</Notice>}
        {run.incidents.map(({ id, node, message }) => (
          <Notice key={id} tone="bad">
            <strong>{node}</strong> {message}
          </Notice>
        ))}
      </Section>
      <Section title={run.output === null ? "Variables" : "Output"}>
        <Value value={run.output ?? run.vars} raw />
      </Section>
    </>
  );
}
