import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { UserError } from '../base/user-error.ts';
import { agentPath, isCheckout, nativeFolder } from './paths.ts';

/** Why this installation can only view captures; undefined when it can record. */
export function agentProblem(): string | undefined {
  if (existsSync(agentPath())) return undefined;
  if (!isCheckout()) return `The recording agent is missing (${agentPath()}). Install a build of Symscope that has it.`;
  const cause = existsSync(agentProblemPath())
    ? readFileSync(agentProblemPath(), 'utf8')
    : 'recording needs a CUDA toolkit (12 or 13, with CUPTI). Install one';
  return `This build can only view: ${cause}, then run \`npm run compile\`.`;
}

/** Where the build says why it has made no agent, if there was a toolkit. */
export function agentProblemPath(): string {
  return `${agentPath()}.problem`;
}

/** Python runs the `sitecustomize` in it, which loads the frameworks' adapters. */
export function adaptersFolder(): string {
  return join(nativeFolder(), 'adapters');
}

/** `base` plus what makes the CUDA driver and NVTX load the agent and Python its adapters, and names the recorder's socket. */
export function injectionEnvironment(socket: string, base: NodeJS.ProcessEnv, withAdapters = true): NodeJS.ProcessEnv {
  const problem = agentProblem();
  if (problem) throw new UserError(problem);
  const PYTHONPATH = [adaptersFolder(), ...(base.PYTHONPATH ? [base.PYTHONPATH] : [])].join(delimiter);
  return {
    ...base,
    CUDA_INJECTION64_PATH: agentPath(),
    NVTX_INJECTION64_PATH: agentPath(),
    SYMSCOPE_SOCKET: socket,
    ...(withAdapters && { PYTHONPATH }),
  };
}

/** With no recorder named, the agent that the driver loads lies dormant until one attaches. */
export function standbyVariables(): Record<string, string> {
  const problem = agentProblem();
  if (problem) throw new UserError(problem);
  return { CUDA_INJECTION64_PATH: agentPath() };
}
