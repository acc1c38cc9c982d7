/*
 * The JavaScript and CSS of share/page, which the build compiles in. module.am says which files
 * make up each.
 */
#pragma once

extern const char asset_page_style[], asset_page_script[];
extern const char asset_profile_style[], asset_profile_script[];
extern const char asset_svg_style[], asset_svg_script[];
