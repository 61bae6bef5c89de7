// An attach asks the driver first. However that goes, the program must run on, on a GPU and on the fake driver alike.
import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { AGENT_FILE } from '../../../electron/core/platform/paths.ts';
import { type Askers, idleChecksEnd, idleChecksOf, isHeld, parentOf, questionUnderWay } from './idle-check.ts';
import { type Job, until } from './job.ts';
import type { Scene } from './scenes.ts';
import { checkTicks, detach, released, type Stage } from './stage.ts';

/** One kernel waits for the host, while a thread keeps launching others. */
const PERSISTENT = ['ticks 1', 'awaitFlag', 'busy'];
/** No scene that gives this lets it run out. */
const LONG_WAIT_SECONDS = 90;

/** In a process group of its own. */
function startAttach(stage: Stage, job: Job, ...flags: string[]) {
  const capture = stage.capturePath();
  const command = [...stage.venue.symscope, 'attach', `${job.pid}`, '-f', '-o', capture, ...flags];
  return { attach: stage.run(command, {}, { detached: true }), capture };
}

async function startAsking(stage: Stage) {
  const job = await stage.start(...PERSISTENT);
  const started = startAttach(stage, job, '--gpu-wait', `${LONG_WAIT_SECONDS}`, '--duration', '0.2');
  return { job, ...started, askers: await questionUnderWay(job) };
}

async function callsGoOn(job: Job): Promise<void> {
  await until("the job's calls to go on", async () => Number(await job.ask('stalledMs')) < 500);
}

/** The job's kernel has ended. It must be unlocked, fit to attach to, and right at its end. */
async function checkUnharmed(stage: Stage, job: Job): Promise<void> {
  await idleChecksEnd(job);
  const ticks = Number.parseInt(await job.ask('rest', 'verify'), 10);
  const recording = await stage.attach(job);
  await job.ask('ticks 3');
  assert.deepEqual(await detach(recording), []);
  assert.equal(await checkTicks(await stage.open(recording.path)), ticks + 1);
  assert.equal(await job.finish(), `${ticks + 3} ${3 * (ticks + 3)}`);
}

async function checkRefusal(stage: Stage, job: Job): Promise<void> {
  const hasAgent = () => readFileSync(`/proc/${job.pid}/maps`, 'utf8').includes(AGENT_FILE);
  const hadAgent = hasAgent();
  const { attach, capture } = startAttach(stage, job, '--allow-unchecked');
  assert.equal(await attach.ended(), 2, attach.describe());
  assert.match(attach.stderr, /^symscope: The GPU work .* did not finish within 4 s.*--gpu-wait.*\n$/);
  assert.deepEqual([existsSync(capture), hasAgent(), await job.ask('cupti')], [false, hadAgent, 'absent']);
  await callsGoOn(job);
  await job.ask('setFlag');
  await checkUnharmed(stage, job);
}

/** One question would pass half of the time, and then the attach would hang it half of the time. */
async function handingOver(stage: Stage): Promise<void> {
  const job = await stage.start('ticks 1', 'handOver');
  for (let attempt = 0; attempt < 5; attempt++) {
    await assert.rejects(stage.attach(job, { gpuWaitSeconds: 0.5 }), /did not finish within 0.5 s/);
    await callsGoOn(job);
  }
  await checkUnharmed(stage, job);
}

/** Once a process has been recorded, the driver no longer answers for it. */
async function startRecordedBefore(stage: Stage): Promise<Job> {
  const job = await stage.start('ticks 1');
  const first = await stage.attach(job);
  await job.ask('ticks 1');
  await detach(first);
  await released(job);
  return job;
}

async function persistentAtSecondAttach(stage: Stage): Promise<void> {
  const job = await startRecordedBefore(stage);
  await job.ask('awaitFlag');
  const second = await stage.attach(job);
  await job.ask('ticks 3', 'setFlag', 'verify', 'ticks 3');
  assert.deepEqual(await detach(second), ['gpuBusy']);
  assert.equal(await checkTicks(await stage.open(second.path)), 6);
  assert.equal(await job.finish(), '8 24');
}

async function captureBetweenAttaches(stage: Stage): Promise<void> {
  const job = await startRecordedBefore(stage);
  await job.ask('beginCapture', 'endCapture', 'awaitFlag');
  const second = await stage.attach(job);
  await job.ask('ticks 3', 'setFlag', 'verify', 'ticks 3');
  assert.deepEqual(await detach(second), ['awaitsDeviceWait']);
  assert.equal(await checkTicks(await stage.open(second.path)), 6);
  assert.equal(await job.finish(), '8 24');
}

async function longerWait(stage: Stage): Promise<void> {
  const { job, attach, capture } = await startAsking(stage);
  await assert.rejects(stage.attach(job), /Another Symscope is waiting for the GPU work/);
  await until('the default limit to pass', async () => Number(await job.ask('stalledMs')) > 5000);
  await job.ask('setFlag');
  assert.equal(await attach.ended(), 0, attach.describe());
  assert.ok(existsSync(capture));
  await job.finish();
}

/** Lets the kernel end while the asker cannot run, which leaves the job locked. */
async function holdLock(job: Job, { asker }: Askers): Promise<void> {
  process.kill(asker, 'SIGSTOP');
  await job.ask('setFlag');
  await setTimeout(500);
  assert.ok(await isHeld(job), 'the job is not locked');
}

async function symscopeKilledWhileAsking(stage: Stage): Promise<void> {
  const { job, attach, askers } = await startAsking(stage);
  assert.notEqual(parentOf(askers.guard), attach.pid, 'killing a tree of processes would reach the guard');
  process.kill(-attach.pid, 'SIGKILL');
  assert.equal(await attach.ended(), 'SIGKILL');
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'])
    for (const pid of [askers.guard, askers.asker]) process.kill(pid, signal);
  await job.ask('setFlag');
  await checkUnharmed(stage, job);
}

async function symscopeKilledWhileLocked(stage: Stage): Promise<void> {
  const { job, attach, askers } = await startAsking(stage);
  await holdLock(job, askers);
  process.kill(-attach.pid, 'SIGKILL');
  await attach.ended();
  process.kill(askers.asker, 'SIGCONT');
  await checkUnharmed(stage, job);
}

async function cancelled(stage: Stage): Promise<void> {
  const { job, attach, capture } = await startAsking(stage);
  process.kill(-attach.pid, 'SIGINT');
  assert.equal(await attach.ended(), 130, attach.describe());
  assert.ok(!existsSync(capture));
  await job.ask('setFlag');
  await checkUnharmed(stage, job);
}

async function askerKilledWhileLocked(stage: Stage): Promise<void> {
  const { job, attach, askers } = await startAsking(stage);
  await holdLock(job, askers);
  process.kill(-attach.pid, 'SIGKILL');
  process.kill(-askers.asker, 'SIGKILL');
  await checkUnharmed(stage, job);
}

/** The lock that the dead asker requested is granted only afterwards. */
async function killedBeforeLock(stage: Stage, victims: (keyof Askers)[]): Promise<void> {
  const { job, attach, capture, askers } = await startAsking(stage);
  for (const victim of victims) process.kill(askers[victim], 'SIGKILL');
  await until('them to die', () => victims.every((victim) => !idleChecksOf(job).includes(askers[victim])));
  await job.ask('setFlag');
  assert.equal(await attach.ended(), 2, attach.describe());
  assert.match(attach.stderr, /was killed or crashed\. It runs on/);
  assert.ok(!existsSync(capture));
  await checkUnharmed(stage, job);
}

async function guardKilled(stage: Stage): Promise<void> {
  const { job, attach, askers } = await startAsking(stage);
  process.kill(-attach.pid, 'SIGKILL');
  process.kill(-askers.guard, 'SIGKILL');
  await job.ask('setFlag');
  await checkUnharmed(stage, job);
}

async function lockedByAnother(stage: Stage): Promise<void> {
  const [job, tool] = await Promise.all([stage.start('ticks 1', 'busy'), stage.start('ticks 1')]);
  assert.equal(await tool.ask(`lock ${job.pid}`), '0');
  await assert.rejects(stage.attach(job, { allowUnchecked: true }), /Another tool has locked/);
  await idleChecksEnd(job);
  assert.equal(await tool.ask(`unlock ${job.pid}`), '0', "the tool's lock was taken from it");
  await checkUnharmed(stage, job);
}

async function targetEnds(stage: Stage): Promise<void> {
  const { job, attach, capture } = await startAsking(stage);
  job.kill();
  assert.equal(await attach.ended(), 2, attach.describe());
  assert.match(attach.stderr, /ended during the attach/);
  assert.ok(!existsSync(capture));
  await idleChecksEnd(job);
}

export const QUESTION_SCENES: Scene[] = [
  {
    name: 'persistent',
    title: 'a program whose kernel does not end is refused, runs on, and can be attached later',
    play: async (stage) => checkRefusal(stage, await stage.start(...PERSISTENT)),
  },
  {
    name: 'persistent-standby',
    title: 'a program on standby whose kernel does not end is refused, runs on, and can be attached later',
    play: async (stage) => checkRefusal(stage, await stage.startUnder(['standby'], ...PERSISTENT)),
  },
  {
    name: 'handing-over',
    title: 'a program whose kernels keep waiting for its later calls is refused each time, and runs on',
    play: handingOver,
  },
  {
    name: 'persistent-later',
    title: 'a second attach beside a kernel that does not end holds nothing up, and records once it has',
    play: persistentAtSecondAttach,
  },
  {
    name: 'captured-between',
    title: 'after a stream capture that went unseen, a second attach records from the next wait for the device',
    play: captureBetweenAttaches,
  },
  { name: 'longer-wait', title: '--gpu-wait outlasts a long kernel, and a second attach stays out', play: longerWait },
  {
    name: 'killed-asking',
    title: "kill -9 of Symscope's process group during the question leaves no lock",
    play: symscopeKilledWhileAsking,
  },
  {
    name: 'killed-locked',
    title: 'kill -9 of Symscope while the program is locked leaves no lock',
    play: symscopeKilledWhileLocked,
  },
  { name: 'cancelled', title: 'Ctrl-C during the question leaves no lock and no capture', play: cancelled },
  {
    name: 'asker-killed-locked',
    title: 'the guard unlocks when Symscope and the asker are killed while the program is locked',
    play: askerKilledWhileLocked,
  },
  {
    name: 'asker-killed',
    title: 'the guard releases a lock that is granted after the asker was killed',
    play: (stage) => killedBeforeLock(stage, ['asker']),
  },
  {
    name: 'askers-killed',
    title: 'Symscope releases a lock that is granted after the asker and its guard were killed',
    play: (stage) => killedBeforeLock(stage, ['guard', 'asker']),
  },
  { name: 'guard-killed', title: 'the asker unlocks when Symscope and the guard are killed', play: guardKilled },
  { name: 'locked', title: "another tool's lock is a refusal, and is left in place", play: lockedByAnother },
  { name: 'target-ends', title: 'a program that ends during the question leaves nothing waiting', play: targetEnds },
];
