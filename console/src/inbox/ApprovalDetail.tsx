import { useState } from "react";
import { useApproval } from "../api/queries";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { humanize } from "../ui/format";
import { Section } from "../ui/layout";
import { Loaded } from "../ui/states";
import { Time } from "../ui/Time";
import { Value } from "../ui/Value";
import { ActDialog, acts, type Act } from "./ActDialog";
import { Detail } from "./Detail";
import { Signers } from "./Signers";

interface Props {
  id: string;
  mayAct: boolean;
  onActed: () => void;
}

export function ApprovalDetail({ id, mayAct, onActed }: Props) {
  const query = useApproval(id);
  const [act, setAct] = useState<Act>();
  const buttons = (Object.keys(acts) as Act[]).map((name) => (
    <Button key={name} icon={acts[name].icon} look={name === "approve" ? "primary" : undefined} onClick={() => setAct(name)}>
      {acts[name].verb}
    </Button>
  ));
  return (
    <Loaded query={query}>
      {(approval) => (
        <Detail
          title={approval.title}
          run={approval.run}
          badge={<Badge status={approval.status} />}
          kicker={`${humanize(approval.workflow)} · ${humanize(approval.node)}`}
          facts={
            <>
              Asked {approval.starter && `by ${approval.starter}`} <Time at={approval.requested_at} />
              {approval.deadline && approval.status === "open" && (
                <>
                  {" "}
                  · due <Time at={approval.deadline} />
                </>
              )}
            </>
          }
          actions={mayAct && approval.status === "open" && buttons}
        >
          {approval.with !== undefined && (
            <Section title="Details">
              <Value value={approval.with} />
            </Section>
          )}
          <Signers approval={approval} />
          {act && <ActDialog approval={approval} act={act} onActed={onActed} onClose={() => setAct(undefined)} />}
        </Detail>
      )}
    </Loaded>
  );
}
