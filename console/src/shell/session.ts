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

export async function logIn(credential: { token: string } | { link: string }) {
  const session = await send<Session>("POST", sessionPath, credential);
  await queryClient.cancelQueries();
  // Nothing that was read for the last user may be shown to this one.
  queryClient.removeQueries({ predicate: (query) => query.queryKey[0] !== sessionPath });
  queryClient.setQueryData([sessionPath], session);
}

export async function logOut() {
  await send("DELETE", sessionPath);
  sessionStorage.clear();
  location.replace("/");
}
