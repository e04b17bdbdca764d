import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { useLocation, useNavigate } from "react-router";
import { Loaded, Loading } from "../ui/states";
import { Login } from "./Login";
import { logIn, UserContext, useSession } from "./session";
import { Shell } from "./Shell";

/** Shows the console to whoever is logged in, or follows a link that logs in, or asks. */
export function App() {
  const session = useSession();
  const navigate = useNavigate();
  const link = /^\/login=(.+)/.exec(useLocation().pathname)?.[1];
  const { mutate: followLink, isPending, error } = useMutation({ mutationFn: logIn });
  useEffect(() => {
    if (!link) return;
    void navigate("/", { replace: true }); // so that the code stays out of the history
    followLink({ link });
  }, [link, navigate, followLink]);

  if (link || isPending) return <Loading />;
  if (!session.data) return <Loaded query={session}>{() => null}</Loaded>;
  const { user, logins } = session.data;
  if (!user) return <Login oidc={logins.includes("oidc")} linkError={error} />;
  return (
    <UserContext value={user}>
      <Shell key={user.name} />
    </UserContext>
  );
}
