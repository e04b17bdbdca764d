import { Plus, Workflow } from "lucide-react";
import { Link, useNavigate } from "react-router";
import { path } from "../api/http";
import { useAll } from "../api/queries";
import type { Published } from "../api/types";
import { Badge } from "../ui/Badge";
import { FormDialog } from "../ui/Dialog";
import { DialogButton } from "../ui/DialogButton";
import { Field } from "../ui/Field";
import { PageHeader, Table, type Column } from "../ui/layout";
import { designerRoute } from "../ui/links";
import { Empty, Loaded } from "../ui/states";
import { draftNames, storedDraft } from "./storage";

const columns: Column<Published>[] = [
  {
    title: "Workflow",
    cell: ({ name }) => (
      <Link to={designerRoute(name)}>
        <strong>{name}</strong>
      </Link>
    ),
  },
  {
    title: "Current version",
    cell: ({ name, version }) => (
      <>
        {version || "None"} {storedDraft(name) && <Badge status="unpublished changes" tone="warn" />}
      </>
    ),
  },
  { title: "Runs", numeric: true, cell: ({ name }) => <Link to={path`/runs?workflow=${name}`}>See its runs</Link> },
];

function withDrafts(published: Published[]): Published[] {
  const unpublished = draftNames().filter((draft) => !published.some(({ name }) => name === draft));
  return [...unpublished.map((name) => ({ name, version: 0 })), ...published];
}

export function WorkflowsPage() {
  return (
    <div className="page">
      <PageHeader title="Designer">
        <DialogButton icon={Plus} look="primary" dialog={(onClose) => <NameDialog onClose={onClose} />}>
          New workflow
        </DialogButton>
      </PageHeader>
      <div className="card">
        <Loaded query={useAll<Published>("/v1/workflows")}>
          {(workflows) =>
            withDrafts(workflows).length > 0 ? (
              <Table columns={columns} rows={withDrafts(workflows)} keyOf={({ name }) => name} />
            ) : (
              <Empty icon={Workflow} title="No workflows yet">
                <p>Choose “New workflow” to draw one, or to paste its YAML.</p>
              </Empty>
            )
          }
        </Loaded>
      </div>
    </div>
  );
}

function NameDialog({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  return (
    <FormDialog
      title="New workflow"
      action="Create"
      onSubmit={async (field) => navigate(designerRoute(field("name")))}
      onClose={onClose}
    >
      <Field label="Name" hint="Letters, digits, _ . and -">
        <input name="name" required maxLength={100} pattern="[\p{L}\p{M}\p{N}_.\-]+" autoCapitalize="none" />
      </Field>
    </FormDialog>
  );
}
