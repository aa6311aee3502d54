// Where conversations are, as pages and in the API.

import { byId } from "../lib/dom.js";

const { api, home } = byId("history").dataset;

export const conversationsApi = api;
export const conversationApi = (id) => `${api}${id}/`;
export const conversationPath = (id) => (id ? `${home}c/${id}/` : home);
export const projectPath = (id) => `${home}p/${id}/`;
export const turnPath = ({ conversation, turn }) => `${conversationPath(conversation)}#turn-${turn}`;
export const currentId = () => location.pathname.match(/\/c\/([0-9a-f-]{36})\/$/)?.[1] ?? null;
