/** Which CUDA processes there are, and how each can be attached or why it cannot. */
import type { CudaProcess, ObstacleCode } from '../../api/index.ts';
import { agentProblem } from '../platform/injection.ts';
import { agentPath } from '../platform/paths.ts';
import { gpuUse, type ProcessFacts, ProcessTable, userName } from '../platform/processes.ts';

export type Obstacle = NonNullable<CudaProcess['obstacle']>;
export type Route = { method: 'standby'; socket: string } | { method: 'ptrace'; library: string };

const USE_STANDBY = 'start it with `symscope standby -- PROGRAM`, which needs no privilege';

function obstacle(code: ObstacleCode, summary: string, message: string): Obstacle {
  return { code, summary, message };
}

export function gone(pid: number): Obstacle {
  return obstacle('gone', 'has ended', `There is no process ${pid}. \`symscope ps\` lists those that use CUDA.`);
}

export function ptraceRestricted(pid: number, scope: number): Obstacle {
  const setting = `kernel.yama.ptrace_scope is ${scope}`;
  const relax = 'allow it with `sudo sysctl kernel.yama.ptrace_scope=0`';
  const explanations = [
    `The system does not let Symscope trace process ${pid}: it is marked as not dumpable, or a security policy or container forbids ptrace. Next time ${USE_STANDBY}.`,
    `${setting}, which lets only its ancestors trace process ${pid}. Either ${relax}, or next time ${USE_STANDBY}.`,
    `${setting}, which lets only administrators trace process ${pid}. Either ${relax}, or next time ${USE_STANDBY}.`,
    `${setting}, which turns tracing off until the machine restarts. Next time ${USE_STANDBY}.`,
  ];
  const message = explanations[scope] ?? (explanations[0] as string);
  return obstacle('ptraceRestricted', 'ptrace is restricted; use standby', message);
}

export function findRoute(facts: ProcessFacts, table: ProcessTable): Route | Obstacle {
  const { pid, uid, tracerPid } = facts;
  if (uid !== process.geteuid?.()) {
    const user = userName(uid);
    return obstacle('otherUser', 'another user', `Process ${pid} belongs to ${user}. Run Symscope as that user.`);
  }
  if (facts.hasDriver === false) {
    const next = 'If it has yet to use CUDA, wait; if it starts the real program, attach to that one';
    return obstacle('noCuda', 'no CUDA', `Process ${pid} has not loaded CUDA. ${next}. \`symscope ps\` lists them.`);
  }
  if (tracerPid !== 0) {
    const tracer = `${table.facts(tracerPid)?.command[0] ?? 'a debugger'} (${tracerPid})`;
    return obstacle('debugger', 'held by a debugger', `Process ${pid} is held by ${tracer}. Detach that first.`);
  }
  if (facts.isStopped) {
    return obstacle('stopped', 'stopped', `Process ${pid} is stopped. Let it go on with \`kill -CONT ${pid}\`.`);
  }
  const library = facts.agentPath ?? agentPath();
  const socket = facts.agentPath && table.standbySocket(pid);
  const noAgent = facts.agentPath ? undefined : agentProblem();
  if (noAgent) return obstacle('noAgent', 'this build can only view', noAgent);
  if (table.isInOtherNetwork(pid) || !(facts.agentPath || table.canSee(pid, library))) {
    return obstacle('container', 'in a container', `Process ${pid} runs in a container. Run Symscope inside it.`);
  }
  if (socket) return { method: 'standby', socket };
  return table.mayTrace(pid) ? { method: 'ptrace', library } : ptraceRestricted(pid, table.ptraceScope());
}

function routeForList(facts: ProcessFacts, table: ProcessTable): Route | Obstacle {
  if (!facts.agentPath || !table.isRecorded(facts.pid)) return findRoute(facts, table);
  return obstacle('recorded', 'being recorded', `A Symscope is recording process ${facts.pid}. Detach that one first.`);
}

export async function listCudaProcesses(table: ProcessTable = new ProcessTable()): Promise<CudaProcess[]> {
  const uses = await gpuUse();
  return table.pids().flatMap((pid): CudaProcess[] => {
    const facts = pid === process.pid ? undefined : table.facts(pid);
    const use = uses.get(pid);
    if (!facts || !(facts.hasDriver ?? use)) return [];
    const route = routeForList(facts, table);
    return [
      {
        pid,
        command: facts.command,
        user: userName(facts.uid),
        gpus: use?.gpus ?? table.openGpus(pid),
        gpuMemoryBytes: use?.memoryBytes ?? null,
        ...('method' in route ? { method: route.method, obstacle: null } : { method: null, obstacle: route }),
      },
    ];
  });
}
