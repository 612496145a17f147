/* Bora: a DDS engine that bypasses the kernel. This header includes the whole API, except
 * <bora/builtin.h> and <bora/ros.h>. */
#pragma once

#include <bora/discovery.h>
#include <bora/durability.h>
#include <bora/engine.h>
#include <bora/entity.h>
#include <bora/group.h>
#include <bora/identity.h>
#include <bora/instance.h>
#include <bora/participant.h>
#include <bora/presentation.h>
#include <bora/query.h>
#include <bora/reader.h>
#include <bora/request.h>
#include <bora/status.h>
#include <bora/type_callbacks.h>
#include <bora/waitset.h>
#include <bora/writer.h>
