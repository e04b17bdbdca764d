import "./operations.css";
import { useState } from "react";
import { PageHeader } from "../ui/layout";
import { Breakers } from "./Breakers";
import { Charts } from "./Charts";
import { Findings } from "./Findings";
import { Incidents } from "./Incidents";
import { Processes } from "./Processes";
import { Queues } from "./Queues";
import { Timing } from "./Timing";

const spans = { 15: "Last 15 minutes", 60: "Last hour", 360: "Last 6 hours" };

export default function OperationsPage() {
  const [minutes, setMinutes] = useState("15");
  return (
    <div className="page">
      <PageHeader title="Operations">
        <select aria-label="Period of the charts" value={minutes} onChange={(event) => setMinutes(event.target.value)}>
          {Object.entries(spans).map(([value, name]) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      </PageHeader>
      <Findings />
      <Charts minutes={minutes} />
      <Incidents />
      <div className="two-cards">
        <Queues />
        <Breakers />
      </div>
      <Timing />
      <Processes />
    </div>
  );
}
