import "./inbox.css";
import { ArrowLeft, MousePointerClick, Plane, Plus } from "lucide-react";
import { useSearchParams } from "react-router";
import { useCan } from "../shell/session";
import { Button } from "../ui/Button";
import { DialogButton } from "../ui/DialogButton";
import { PageHeader } from "../ui/layout";
import { requestRoute } from "../ui/links";
import { Empty } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { ApprovalDetail } from "./ApprovalDetail";
import { ApprovalList } from "./ApprovalList";
import { AwayDialog, AwayNotice } from "./Away";
import { RequestDetail } from "./RequestDetail";
import { RequestList } from "./RequestList";
import { StartDialog } from "./StartDialog";

const ownBoxes = { waiting: "To decide", mine: "My requests", decided: "Decided", copied: "Copied in" };
const allBoxes = { ...ownBoxes, all: "All open" };
type Box = keyof typeof allBoxes;

export function InboxPage() {
  const [params, setParams] = useSearchParams();
  const boxes = useCan("observe") ? allBoxes : ownBoxes;
  const box = (Object.keys(boxes) as Box[]).find((name) => name === params.get("box")) ?? "waiting";
  const open = params.get("open");
  const close = () => setParams({ box });
  const [canDecide, canStart] = [useCan("decide"), useCan("start")];
  return (
    <div className="page inbox" data-open={open !== null}>
      <PageHeader title="Inbox">
        {canDecide && (
          <DialogButton icon={Plane} dialog={(onClose) => <AwayDialog onClose={onClose} />}>
            Out of office
          </DialogButton>
        )}
        {canStart && (
          <DialogButton
            icon={Plus}
            look="primary"
            dialog={(onClose) => <StartDialog title="New request" routeOf={requestRoute} onClose={onClose} />}
          >
            New request
          </DialogButton>
        )}
      </PageHeader>
      {canDecide && <AwayNotice />}
      <div className="card inbox-panes">
        <section className="inbox-list">
          <Tabs<Box> label="Boxes" tabs={boxes} current={box} onChange={(next) => setParams({ box: next })} />
          {box === "mine" ? <RequestList open={open} /> : <ApprovalList key={box} box={box} open={open} />}
        </section>
        <section className="inbox-detail" key={open}>
          {open === null ? (
            <Empty icon={MousePointerClick} title="Choose a request">
              <p>What it asks and who has signed will show here.</p>
            </Empty>
          ) : (
            <>
              <Button className="button inbox-back" icon={ArrowLeft} look="quiet" onClick={close}>
                {allBoxes[box]}
              </Button>
              {box === "mine" ? (
                <RequestDetail id={open} />
              ) : (
                <ApprovalDetail id={open} mayAct={canDecide && (box === "waiting" || box === "all")} onActed={close} />
              )}
            </>
          )}
        </section>
      </div>
    </div>
  );
}
