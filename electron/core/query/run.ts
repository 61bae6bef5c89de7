// A capture together with the indexes over it. Queries and checks start here.
import type { CaptureReader } from '../capture/reader.ts';
import { AddressHistory } from './address-history.ts';
import { Flights } from './flights.ts';
import { OpIndex } from './op-index.ts';
import { StreamOrder } from './stream-order.ts';

export class Run {
  readonly reader: CaptureReader;
  readonly ops: OpIndex;
  readonly flights: Flights;
  readonly order: StreamOrder;
  readonly allocations: AddressHistory;
  /** More may still be written, so what is missing may only be late. */
  isGrowing = false;

  constructor(reader: CaptureReader) {
    this.reader = reader;
    this.ops = new OpIndex(reader);
    this.flights = new Flights(this.ops);
    this.order = new StreamOrder(this.ops);
    this.allocations = new AddressHistory(this.ops);
    this.update();
  }

  /** Indexes what the reader has picked up since. Make a new Run if the reader's `firstOp` has risen. */
  update(): void {
    this.ops.update();
    this.flights.update();
  }

  /** The last op before the process left the recording, if it has. */
  endOfProcess(process: number): number | undefined {
    const disconnect = this.reader.entities('disconnect').find((entity) => entity.process === process);
    return disconnect && this.reader.opBefore(disconnect);
  }

  processOf(context: number): number {
    return this.reader.entity('context', context)?.process ?? 0;
  }

  setting(name: string): string | undefined {
    return this.reader.status().start?.settings.find(([key]) => key === name)?.[1];
  }
}
