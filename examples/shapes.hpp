/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/* The classes of scene.cpp. The host and the kernel both compile them. */
#include <svmdev/indirect.h>

struct vec {
	float x, y, z;
};

inline vec operator+(vec a, vec b)
{
	return { a.x + b.x, a.y + b.y, a.z + b.z };
}

inline vec operator*(vec a, float k)
{
	return { a.x * k, a.y * k, a.z * k };
}

inline float inner(vec a, vec b)
{
	return a.x * b.x + a.y * b.y + a.z * b.z;
}

struct shape {
	shape *next = nullptr;

	SVMDEV_HOST_ONLY virtual const char *name() const = 0;

	/* How far along the ray it is. It is not positive for a miss. */
	SVMDEV_INDIRECTLY_CALLABLE virtual float hit(vec from, vec direction) const = 0;
	SVMDEV_INDIRECTLY_CALLABLE virtual vec normal(vec at) const = 0;
	SVMDEV_INDIRECTLY_CALLABLE virtual vec colour(vec at) const = 0;
};

struct ball : shape {
	vec centre, paint;
	float radius;

	ball(vec centre, float radius, vec paint) : centre(centre), paint(paint), radius(radius)
	{
	}

	SVMDEV_HOST_ONLY const char *name() const override;

	SVMDEV_INDIRECTLY_CALLABLE float hit(vec from, vec direction) const override
	{
		vec offset = centre + from * -1;
		float along = inner(offset, direction);
		float square = along * along - inner(offset, offset) + radius * radius;

		return square < 0 ? 0 : along - sqrt(square);
	}

	SVMDEV_INDIRECTLY_CALLABLE vec normal(vec at) const override
	{
		return (at + centre * -1) * (1 / radius);
	}

	SVMDEV_INDIRECTLY_CALLABLE vec colour(vec at) const override
	{
		return paint;
	}
};

struct striped_ball : ball {
	using ball::ball;

	SVMDEV_INDIRECTLY_CALLABLE vec colour(vec at) const override
	{
		if (sin(14 * (at.x + at.y)) > 0)
			return paint;
		return { 1, 1, 1 };
	}
};

struct board : shape {
	SVMDEV_HOST_ONLY const char *name() const override;

	SVMDEV_INDIRECTLY_CALLABLE float hit(vec from, vec direction) const override
	{
		return direction.y < 0 ? -from.y / direction.y : 0;
	}

	SVMDEV_INDIRECTLY_CALLABLE vec normal(vec at) const override
	{
		return { 0, 1, 0 };
	}

	SVMDEV_INDIRECTLY_CALLABLE vec colour(vec at) const override
	{
		return vec{ 1, 1, 1 } * ((long)(floor(at.x) + floor(at.z)) & 1 ? 0.9f : 0.35f);
	}
};

/* Returns the nearest shape of the list on a ray, or none. */
inline const shape *trace(const shape *list, vec from, vec direction, float &nearest)
{
	const shape *found = nullptr;

	nearest = 60;
	for (; list; list = list->next) {
		float distance = list->hit(from, direction);

		if (distance > 0.001f && distance < nearest) {
			nearest = distance;
			found = list;
		}
	}
	return found;
}

inline vec shade(const shape *scene, float x, float y)
{
	const vec eye = { 0, 1.6f, -5 }, sun = { -0.48f, 0.8f, -0.36f },
		  sky = { 0.6f, 0.75f, 0.95f };
	vec ray = { x, y - 0.14f, 1 };
	float distance, unused;

	ray = ray * (1 / sqrt(inner(ray, ray)));
	const shape *seen = trace(scene, eye, ray, distance);

	if (!seen)
		return sky;
	vec at = eye + ray * distance;
	float light = inner(seen->normal(at), sun), haze = distance / 60;

	if (light < 0 || trace(scene, at, sun, unused))
		light = 0;
	return seen->colour(at) * ((0.25f + 0.75f * light) * (1 - haze)) + sky * haze;
}

#ifdef __SVMDEV__
SVMDEV_BINDABLE_CLASS(ball)
SVMDEV_BINDABLE_CLASS(striped_ball)
SVMDEV_BINDABLE_CLASS(board)

/* A class with a vtable cannot be in a parameter's type. */
SVMDEV_INDIRECT_CALLS kernel void render(global void *scene, global uchar *pixels)
{
	float width = get_global_size(0), height = get_global_size(1);
	vec c = shade((const shape *)scene, get_global_id(0) / width - 0.5f,
		      (height / 2 - get_global_id(1)) / width);

	vstore3(convert_uchar3_sat((float3)(c.x, c.y, c.z) * 255), get_global_linear_id(), pixels);
}
#endif
