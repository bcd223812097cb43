// A router: a request goes to the agent that it names, or else to the one whose capabilities it
// mentions most.

/** @import { Assignment, Candidate, Request } from "wave:router/routing@0.1.0" */

/** The `routing` interface of the `router` world. */
export const routing = {
  /**
   * @param {string} settings
   * @param {Request} request
   * @returns {Assignment}
   */
  route(settings, request) {
    const named = request.candidates.find(({ id }) => [id, `agent:${id}`].includes(request.target));
    if (named) {
      return { assignee: named.id, reason: "named", detail: `The request names ${named.id}.` };
    }

    /** @type {{ ignore?: string[] }} */
    const { ignore = [] } = JSON.parse(settings);
    const words = new Set(`${request.target} ${request.summary}`.toLowerCase().split(/[^\w-]+/));
    /** @param {Candidate} agent */
    const mentioned = (agent) =>
      agent.capabilities.filter((name) => words.has(name) && !ignore.includes(name));

    const [best] = request.candidates
      .map((agent) => ({ agent, topics: mentioned(agent) }))
      .filter(({ topics }) => topics.length > 0)
      .sort((a, b) => b.topics.length - a.topics.length || a.agent.load - b.agent.load);
    if (!best) {
      console.log(`nobody fits ${request.target}`); // This goes to wave's log.
      return { reason: "no-topic", detail: "The request mentions nobody's capability." };
    }
    const detail = `${best.agent.id} knows ${best.topics.join(" and ")}.`;
    return { assignee: best.agent.id, reason: "most-topics", detail };
  },
};
