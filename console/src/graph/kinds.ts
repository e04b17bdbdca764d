import {
  Bell,
  Clock,
  Flag,
  GitFork,
  GitMerge,
  Play,
  Radio,
  Split,
  UserCheck,
  Workflow,
  Zap,
  type LucideIcon,
} from "lucide-react";

interface Kind {
  icon: LucideIcon;
  /** The route that a node's second handle draws. */
  detour?: { field: string[]; name: string };
  /** The fields with which a new node begins, beside its type, as YAML. */
  fields?: Record<string, string>;
}

const onError = { field: ["on_error"], name: "On error" };

export const kinds = new Map<string, Kind>([
  ["action", { icon: Zap, detour: onError, fields: { action: "echo" } }],
  ["approval", { icon: UserCheck, detour: { field: ["on_reject"], name: "On reject" } }],
  ["condition", { icon: Split }],
  ["timer", { icon: Clock, fields: { after: "1h" } }],
  ["signal", { icon: Radio, detour: { field: ["deadline", "to"], name: "On deadline" } }],
  ["parallel", { icon: GitFork }],
  ["merge", { icon: GitMerge }],
  ["workflow", { icon: Workflow, detour: onError }],
  ["notify", { icon: Bell }],
  ["end", { icon: Flag }],
]);

export function iconOf(type: string): LucideIcon {
  return kinds.get(type)?.icon ?? Play;
}
