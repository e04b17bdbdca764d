import "./designer.css";
import { useQuery } from "@tanstack/react-query";
import { ReactFlowProvider } from "@xyflow/react";
import { useMemo, useState } from "react";
import { progressOf } from "../graph/progress";
import { Boundary } from "../shell/Boundary";
import { useNameInRoute } from "../ui/links";
import { Loaded } from "../ui/states";
import { Tabs } from "../ui/Tabs";
import { Canvas } from "./Canvas";
import { readCurrent } from "./current";
import { Inspector } from "./Inspector";
import { Problems } from "./Problems";
import type { Base } from "./storage";
import { Toolbar } from "./Toolbar";
import { TryPanel, type Trial } from "./TryPanel";
import { useCheck } from "./useCheck";
import { useDraft } from "./useDraft";
import { YamlEditor } from "./YamlEditor";

const tabs = { fields: "Fields", try: "Try an input" };

export default function DesignerPage() {
  const name = useNameInRoute();
  const opened = useQuery({ queryKey: ["opened", name], queryFn: () => readCurrent(name), staleTime: "static", gcTime: 0 });
  return <Loaded query={opened}>{(base) => <Designer name={name} opened={base} />}</Loaded>;
}

function Designer({ name, opened }: { name: string; opened: Base }) {
  const draft = useDraft(name, opened);
  const check = useCheck(draft.text);
  const [selected, setSelected] = useState<string>();
  const [tab, setTab] = useState<keyof typeof tabs>("fields");
  const [showYaml, setShowYaml] = useState(true);
  const [lastTrial, setTrial] = useState<Trial>();
  const trial = lastTrial?.source === draft.text ? lastTrial : undefined;
  const progress = useMemo(() => (tab === "try" && trial ? progressOf(trial.run, trial.events) : undefined), [tab, trial]);
  const problems = check.verdict?.problems;
  return (
    <div className="workspace">
      <Toolbar name={name} draft={draft} check={check} showYaml={showYaml} onShowYaml={setShowYaml} />
      <div className="designer">
        <section className="designer-canvas" aria-label="Graph">
          <Boundary>
            <ReactFlowProvider>
              <Canvas draft={draft} problems={problems} progress={progress} selected={selected} onPick={setSelected} />
            </ReactFlowProvider>
          </Boundary>
          <Problems problems={problems ?? []} error={draft.error ?? check.error} onPick={setSelected} />
        </section>
        <section className="designer-side">
          <Tabs label="Tools" tabs={tabs} current={tab} onChange={setTab} />
          {tab === "fields" && <Inspector draft={draft} selected={selected} onPick={setSelected} />}
          <TryPanel
            hidden={tab !== "try"}
            source={draft.text}
            definition={check.verdict?.definition}
            trial={trial}
            onTried={setTrial}
          />
        </section>
        {showYaml && <YamlEditor draft={draft} problems={problems ?? []} selected={selected} />}
      </div>
    </div>
  );
}
