type Job = () => Promise<void>;

/**
 * Runs one job at a time and, of those that arrive meanwhile, only the last. Scrolling or a fast program then
 * cannot queue up work for views that are no longer on screen.
 */
export function latestOnly(): (job: Job) => void {
  let running = false;
  let waiting: Job | undefined;

  function startNext(): void {
    const job = waiting;
    waiting = undefined;
    running = job !== undefined;
    job?.().finally(startNext);
  }

  return (job) => {
    waiting = job;
    if (!running) startNext();
  };
}
