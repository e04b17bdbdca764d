import { MutationCache, QueryCache, QueryClient, useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import { ApiError, hasStatus, path, readPage, send } from "./http";
import { finalStatuses, type Approval, type Page, type Run, type RunSummary, type Workflow } from "./types";

export const sessionPath = "/v1/session";

/** How often what is on screen is read again, in milliseconds. */
export const refreshEvery = 5000;

function noticeLogout(error: Error) {
  if (hasStatus(error, 401)) void queryClient.invalidateQueries({ queryKey: [sessionPath] });
}

function mayPass(error: Error) {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}

/** The library's own way copies what changed member by member, which turns an exact number into a plain object. */
function keepIfSame(old: unknown, now: unknown) {
  return JSON.stringify(old) === JSON.stringify(now) ? old : now;
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: noticeLogout }),
  mutationCache: new MutationCache({ onError: noticeLogout }),
  defaultOptions: {
    queries: { networkMode: "always", structuralSharing: keepIfSame, retry: (failures, error) => failures < 1 && mayPass(error) },
    // Without this, a decision made offline would be sent whenever the network came back.
    mutations: { networkMode: "always" },
  },
});

export function useGet<T>(url: string, refetchInterval?: number) {
  return useQuery({ queryKey: [url], queryFn: () => send<T>("GET", url), refetchInterval });
}

/** All of a list that is known to be short. */
export function useAll<T>(url: string, refetchInterval?: number) {
  return useQuery({ queryKey: [url, "all"], queryFn: async () => (await readPage<T>(url, Infinity)).items, refetchInterval });
}

/** A list that grows by a page on request. */
export function useGrowingList<T>(url: string, size: number) {
  return useInfiniteQuery({
    queryKey: [url, "growing"],
    queryFn: ({ pageParam }) => readPage<T>(url, size, pageParam),
    initialPageParam: "",
    getNextPageParam: (last: Page<T>) => (last.next === "" ? undefined : last.next),
    select: (data) => data.pages.flatMap((page) => page.items),
    refetchInterval: refreshEvery,
  });
}

/** A call that changes something. Whether or not it succeeds, what is on screen is read again. */
export function useCommand<Input = void>(command: (input: Input) => Promise<unknown>) {
  return useMutation({ mutationFn: command, onSettled: () => void queryClient.invalidateQueries() });
}

export function runPath(id: string) {
  return path`/v1/runs/${id}`;
}

export function useRun(id: string) {
  return useGet<Run>(runPath(id), refreshEvery);
}

export function useApproval(id: string) {
  return useGet<Approval>(path`/v1/approvals/${id}`, refreshEvery);
}

export function hasEnded(run: RunSummary) {
  return finalStatuses.some((status) => status === run.status);
}

/** A version never changes, so it is read once. */
export function useVersion(name: string, version: number) {
  const url = path`/v1/workflows/${name}?version=${version}`;
  return useQuery({ queryKey: [url], queryFn: () => send<Workflow>("GET", url), staleTime: "static" });
}

/** Naming a run before it starts makes it safe to send the start again. */
export function newRunId(workflow: string) {
  const random = Array.from(crypto.getRandomValues(new Uint8Array(6)), (byte) => byte.toString(16).padStart(2, "0"));
  return `${Array.from(workflow).slice(0, 40).join("")}-${random.join("")}`;
}
