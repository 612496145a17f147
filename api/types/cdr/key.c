#include <bora/cdr/key.h>

#include <md5.h>

static_assert(sizeof(MD5_CTX) <= sizeof((bora_cdr_key *)0)->md5, "no room for the MD5 state");

/* Returns the MD5 state with the bytes of the block added. */
static MD5_CTX md5_with_block(const bora_cdr_key *key)
{
    MD5_CTX md5;
    if (key->spilled)
        memcpy(&md5, key->md5, sizeof md5);
    else
        MD5Init(&md5);
    MD5Update(&md5, (const uint8_t *)key->words, key->size);
    return md5;
}

void bora_cdr_key_spill(bora_cdr_key *key)
{
    MD5_CTX md5 = md5_with_block(key);
    bora_cdr_key_begin(key);
    memcpy(key->md5, &md5, sizeof md5);
    key->spilled = true;
}

void bora_cdr_key_digest(bora_cdr_key *key, uint8_t hash[BORA_KEY_HASH_SIZE])
{
    MD5_CTX md5 = md5_with_block(key);
    MD5Final(hash, &md5);
}

static void add_text(bora_cdr_key *key, const void *text, size_t size)
{
    bora_cdr_key_uint(key, 4, (uint32_t)size);
    for (size_t done = 0, part; done < size; done += part) {
        if (key->size == sizeof key->words)
            bora_cdr_key_spill(key);
        size_t room = sizeof key->words - key->size;
        part = size - done < room ? size - done : room;
        memcpy((uint8_t *)key->words + key->size, (const uint8_t *)text + done, part);
        key->size += part;
    }
}

void bora_cdr_key_string(bora_cdr_key *key, const char *text)
{
    if (!text)
        text = "";
    add_text(key, text, strlen(text) + 1);
}

bool bora_cdr_hash_string(bora_cdr_key *key, bora_cdr_reader *in, uint32_t bound)
{
    size_t size = bora_cdr_skip_string(in, bound);
    BORA_TRY(size && !memchr(bora_cdr_skipped(in, size), 0, size - 1));
    add_text(key, bora_cdr_skipped(in, size), size);
    return true;
}
