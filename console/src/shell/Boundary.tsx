import { TriangleAlert } from "lucide-react";
import { Component, Suspense, type ReactNode } from "react";
import { Button } from "../ui/Button";
import { Empty, Loading } from "../ui/states";

/** Holds what may load late or fail, as a part of the console does after an upgrade has replaced it. */
export class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return <Suspense fallback={<Loading />}>{this.props.children}</Suspense>;
    return (
      <Empty icon={TriangleAlert} title="This could not be shown">
        <p role="alert">The connection may be down, or Stride may have been upgraded.</p>
        <code className="muted text">{this.state.error.message}</code>
        <Button onClick={() => location.reload()}>Reload</Button>
      </Empty>
    );
  }
}
