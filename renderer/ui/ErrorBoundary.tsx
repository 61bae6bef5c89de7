import { Component, type ReactNode } from 'react';
import { messageOf } from '../host/client.ts';
import { Button } from './Button.tsx';
import { Empty } from './Empty.tsx';

/** Keeps a fault in one view from taking the window with it. */
export class ErrorBoundary extends Component<{ children: ReactNode }, { message: string | null }> {
  override state: { message: string | null } = { message: null };

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: messageOf(error) };
  }

  override render(): ReactNode {
    if (this.state.message === null) return this.props.children;
    const retry = (
      <Button variant="outline" onClick={() => this.setState({ message: null })}>
        Try again
      </Button>
    );
    return (
      <Empty title="This view failed" action={retry}>
        {this.state.message}
      </Empty>
    );
  }
}
