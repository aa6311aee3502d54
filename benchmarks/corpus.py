"""Fills a store in bulk with the rows that ingestion would write, but with synthetic vectors."""

import uuid
from collections import Counter
from functools import cache

import numpy as np
from django.db import connection, transaction

from benchmarks.texts import TOPICS, Writer, in_sentences
from knowledge.models import Collection, Document, Edition, IndexState, Passage, Tag, Term
from knowledge.search.index import passage_index
from knowledge.search.scope import Scope
from knowledge.search.terms import terms_of
from ragchat.accounts.models import Group
from ragchat.accounts.users import add_user, new_user
from ragchat.inference.configured import embedder

COLLECTIONS = 20
PASSAGES_A_DOCUMENT = 10
_COLUMNS = "edition_id, position, heading, text, terms, vector, embedder"


def fill(passages):
    with transaction.atomic():
        editions = _editions(passages // PASSAGES_A_DOCUMENT)
        holders, lengths = Counter(), []
        rows = _rows(editions, holders, lengths)
        (_copy if connection.vendor == "postgresql" else _insert)(rows)
        Term.objects.bulk_create((Term(*each) for each in holders.items()), batch_size=400)
        IndexState.objects.update(passages=len(lengths), terms=sum(lengths), version=1)
        passage_index().prepare(embedder())
    if connection.vendor == "postgresql":  # as autovacuum would, before long
        connection.cursor().execute("VACUUM ANALYZE")


def searchers():
    """Who searches, and how narrowly, by name."""
    parts = list(Collection.objects.filter(name__startswith="Part").order_by("name"))
    Collection.objects.filter(pk__in=[part.pk for part in parts]).update(restricted=True)
    staff, few = _person("staff", []), Document.objects.order_by("filename")[:50]
    Tag.objects.bulk_create((Tag(document=each, name="few") for each in few), ignore_conflicts=True)
    return {
        "everything": (staff, Scope()),
        "a member who reads 50%": (_person("member", parts[:10]), Scope()),
        "a member who reads 15%": (_person("member", parts[:3]), Scope()),
        "one collection, 5%": (staff, Scope(collections=(parts[0].pk,))),
        "a tag on 50 documents": (staff, Scope(tags=("few",))),
        "three documents": (staff, Scope(documents=tuple(each.pk for each in few[:3]))),
    }


def warm_up():
    """A server that is in use has its table and indexes in memory, as far as they fit."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("CREATE EXTENSION IF NOT EXISTS pg_prewarm")
            cursor.execute("SELECT pg_prewarm('knowledge_passage')")
            cursor.execute(
                "SELECT pg_prewarm(indexrelid) FROM pg_index "
                "WHERE indrelid = 'knowledge_passage'::regclass"
            )


@cache
def stored_vectors():
    ids, vectors = list(Passage.objects.values_list("pk", flat=True)), {}
    for start in range(0, len(ids), 5000):
        vectors |= passage_index().vectors(ids[start : start + 5000], embedder())
    return np.array(list(vectors)), np.array(list(vectors.values()))


def _person(role, collections):
    user = add_user(new_user(f"{role}-{uuid.uuid4().hex[:8]}", None), role)
    group = Group.objects.create(name=user.username)
    group.members.add(user)
    group.collections.add(*collections)
    return user


def _editions(count):
    collections = [Collection.objects.create(name=f"Part {n:02}") for n in range(COLLECTIONS)]
    random = np.random.default_rng(1)
    documents = Document.objects.bulk_create(
        Document(collection=collections[part], filename=f"{n}.txt", size=1, status="ready")
        for n, part in enumerate(random.integers(COLLECTIONS, size=count))
    )
    return Edition.objects.bulk_create(
        Edition(uuid.uuid4(), document=document, embedder=embedder().id, live=True, version=1)
        for document in documents
    )


def _rows(editions, holders, lengths):
    """Vectors cluster by document, around the real embedding of their topic's main words."""
    writer = Writer(seed=2)
    terms_of_word = {word: terms_of(word) for word in writer.words}
    centres = embedder().embed_passages([writer.subject(topic) for topic in range(TOPICS)])
    directions = centres - centres.mean(axis=0)

    def scattered(around, count, spread):
        mix = writer.random.standard_normal((count, TOPICS), np.float32)
        noise = np.einsum("ij,jk", mix, directions)  # too small to be worth BLAS's threads
        return _unit(around + spread * _unit(noise))

    for number, edition in enumerate(editions):
        topic = number % TOPICS
        vectors = scattered(scattered(centres[topic], 1, 0.7), PASSAGES_A_DOCUMENT, 0.7)
        for position, vector in enumerate(vectors):
            words = writer.draw(topic, writer.random.integers(100, 180))
            terms = [term for word in words for term in terms_of_word[word]]
            holders.update(set(terms))
            lengths.append(len(terms))
            text = in_sentences(words)
            yield edition.pk, position, "", text, " ".join(terms), vector, edition.embedder


def _unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _insert(rows):
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO knowledge_passage ({_COLUMNS}) VALUES (%s, %s, %s, %s, %s, %s, %s)",
            ((row[0].hex, *row[1:5], row[5].astype("<f4").tobytes(), row[6]) for row in rows),
        )
        cursor.execute("INSERT INTO knowledge_words (knowledge_words) VALUES ('rebuild')")


def _copy(rows):
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL maintenance_work_mem = '1GB'")
        cursor.execute("SELECT pg_get_indexdef('knowledge_words'::regclass)")
        (create_word_index,) = cursor.fetchone()
        cursor.execute("DROP INDEX knowledge_words")
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        with cursor.copy(f"COPY knowledge_passage ({_COLUMNS}) FROM STDIN BINARY") as copy:
            copy.set_types(["uuid", "int4", "text", "text", "text", "bytea", "text"])
            for row in rows:
                header = np.array([len(row[5]), 0], ">u2").tobytes()
                copy.write_row((*row[:5], header + row[5].astype(">f4").tobytes(), row[6]))
        cursor.execute(create_word_index)
