import { useQuery } from "@tanstack/react-query";
import { createContext, use } from "react";
import { send } from "../api/http";
import { queryClient, sessionPath } from "../api/queries";
import type { Ability, Session, User } from "../api/types";

export const UserContext = createContext<User | null>(null);

export function useUser(): User {
  const user = use(UserContext);
  if (!user) throw new Error("nobody is logged in");
  return user;
}

/** This only decides what to offer. The server decides what is allowed. */
export function useCan(ability: Ability): boolean {
  return useUser().can.includes(ability);
}

// Windows share the cookie, so each tells the others whom it finds logged in.
const windows = new BroadcastChannel("stride.session");
const nameNow = () => queryClient.getQueryData<Session>([sessionPath])?.user?.name;
windows.onmessage = ({ data }) => {
  if (data !== nameNow()) void queryClient.invalidateQueries({ queryKey: [sessionPath] });
};

/** Nothing that was read for the last user may be shown to the next. */
function adopt(session: Session): Session {
  if (session.user?.name !== nameNow()) {
    queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== sessionPath });
    windows.postMessage(session.user?.name);
  }
  return session;
}

export function useSession() {
  return useQuery({ queryKey: [sessionPath], queryFn: async () => adopt(await send<Session>("GET", sessionPath)) });
}

export async function logIn(credential: { token: string } | { link: string }) {
  const session = await send<Session>("POST", sessionPath, credential);
  await queryClient.cancelQueries();
  queryClient.setQueryData([sessionPath], adopt(session));
}

export async function logOut() {
  await send("DELETE", sessionPath);
  windows.postMessage(undefined);
  sessionStorage.clear();
  location.replace("/");
}
