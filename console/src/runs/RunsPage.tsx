import "./runs.css";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, ListTree, Play } from "lucide-react";
import { useLocation, useNavigate, useSearchParams } from "react-router";
import { readPage, withQuery } from "../api/http";
import { refreshEvery, useAll } from "../api/queries";
import { statuses, type Published, type RunSummary } from "../api/types";
import { StartDialog } from "../inbox/StartDialog";
import { useCan } from "../shell/session";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { fieldsOf } from "../ui/Dialog";
import { DialogButton } from "../ui/DialogButton";
import { duration, humanize, secondsBetween } from "../ui/format";
import { PageHeader, Table, type Column } from "../ui/layout";
import { RunLink, runRoute } from "../ui/links";
import { Empty, Loaded } from "../ui/states";
import { Time } from "../ui/Time";

const pageSize = 50;

const columns: Column<RunSummary>[] = [
  { title: "Run", cell: (run) => <RunLink id={run.id} /> },
  {
    title: "Workflow",
    minor: true,
    cell: (run) => (
      <>
        {run.workflow} <span className="muted">v{run.version}</span>
      </>
    ),
  },
  { title: "Status", cell: (run) => <Badge status={run.status} /> },
  { title: "Stage", minor: true, cell: (run) => humanize(run.stage) },
  { title: "Started by", minor: true, cell: (run) => run.starter },
  { title: "Started", cell: (run) => <Time at={run.started_at} /> },
  {
    title: "Took",
    numeric: true,
    minor: true,
    cell: (run) => run.ended_at && duration(secondsBetween(run.started_at, run.ended_at)),
  },
];

export function RunsPage() {
  const [params, setParams] = useSearchParams();
  const filter = Object.fromEntries(["workflow", "status", "starter"].map((name) => [name, params.get(name) ?? ""]));
  // The cursors of the pages so far. They live in the history entry, so that Back returns to the same page.
  const cursors = (useLocation().state as string[] | null) ?? [];
  const url = withQuery("/v1/runs", filter);
  const page = useQuery({
    queryKey: [url, cursors.at(-1)],
    queryFn: () => readPage<RunSummary>(url, pageSize, cursors.at(-1)),
    placeholderData: keepPreviousData,
    refetchInterval: refreshEvery,
  });
  const turn = (state: string[]) => setParams(params, { state });
  const filtered = Object.values(filter).some(Boolean);
  return (
    <div className="page">
      <PageHeader title="Runs">
        {useCan("start") && (
          <DialogButton
            icon={Play}
            look="primary"
            dialog={(onClose) => <StartDialog title="Start a run" routeOf={runRoute} onClose={onClose} />}
          >
            Start a run
          </DialogButton>
        )}
      </PageHeader>
      <div className="card" aria-busy={page.isPlaceholderData}>
        <Filters filter={filter} onChange={(name, value) => setParams(withQuery("", { ...filter, [name]: value }))} />
        <Loaded query={page}>
          {({ items, next }) => (
            <>
              {items.length > 0 ? (
                <Table columns={columns} rows={items} keyOf={(run) => run.id} />
              ) : (
                <Empty
                  icon={ListTree}
                  title={next ? "None so far: older runs may match" : filtered ? "No run matches" : "No runs yet"}
                >
                  {filtered ? (
                    <Button onClick={() => setParams({})}>Clear the filters</Button>
                  ) : (
                    <p>Runs will show here as they start.</p>
                  )}
                </Empty>
              )}
              <footer className="pager">
                <span className="muted">Page {cursors.length + 1}</span>
                <Button icon={ChevronLeft} disabled={cursors.length === 0} onClick={() => turn(cursors.slice(0, -1))}>
                  Newer
                </Button>
                <Button disabled={!next || page.isPlaceholderData} onClick={() => turn([...cursors, next ?? ""])}>
                  Older <ChevronRight />
                </Button>
              </footer>
            </>
          )}
        </Loaded>
      </div>
    </div>
  );
}

function Filters({ filter, onChange }: { filter: Record<string, string>; onChange: (name: string, value: string) => void }) {
  const workflows = useAll<Published>("/v1/workflows").data ?? [];
  const navigate = useNavigate();
  return (
    <div className="filters">
      <select aria-label="Workflow" value={filter.workflow} onChange={(event) => onChange("workflow", event.target.value)}>
        <option value="">All workflows</option>
        {workflows.map(({ name }) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <select aria-label="Status" value={filter.status} onChange={(event) => onChange("status", event.target.value)}>
        <option value="">Any status</option>
        {statuses.map((status) => (
          <option key={status} value={status}>
            {humanize(status)}
          </option>
        ))}
      </select>
      {useCan("observe") && (
        <Search key={filter.starter} label="Started by" value={filter.starter} onEnter={(name) => onChange("starter", name)} />
      )}
      <Search label="Go to run ID" onEnter={(id) => id && void navigate(runRoute(id))} />
    </div>
  );
}

function Search({ label, value, onEnter }: { label: string; value?: string; onEnter: (text: string) => unknown }) {
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        onEnter(fieldsOf(event.currentTarget)("text").trim());
      }}
    >
      <input name="text" type="search" aria-label={label} placeholder={label} defaultValue={value} autoCapitalize="none" />
    </form>
  );
}
